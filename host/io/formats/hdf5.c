// HDF5: each numeric dataset is a part.
#include "host/io/formats/format.h"
#include "host/io/formats/hdf5_file.h"

#include <search.h>
#include <stdlib.h>

// The library takes memory for each chunk that one call touches.
enum { USUAL_SLAB_BYTES = 4 << 20, USUAL_CHUNKS_IN_SLAB = 1024 };

typedef struct {
  PartList *parts;
  Source *source;
  Hdf5File *file;
  uint64_t chunk_bytes;
  void *seen; // a tree of the addresses of objects, which may have several names
  Status status;
} Survey;

// A slab has whole chunks if memory allows. Otherwise a chunk is decoded for each slab that it is
// in.
static Status plan_slabs(Part *part, const Survey *survey, const uint64_t *chunk,
                         const char *path) {
  Slabs *slabs = part->details = calloc(1, sizeof *slabs + strlen(path) + 1);
  if (!slabs)
    return OUT_OF_MEMORY();
  memcpy(slabs->path, path, strlen(path) + 1);
  uint64_t size = type_size(part->type), in_chunk = 1, inner = part->band = part->count;
  if (!part->rank || !part->count)
    return OK;
  for (unsigned axis = 0; chunk && axis < part->rank; axis++)
    in_chunk *= MIN(chunk[axis], part->lengths[axis]);
  uint64_t usual =
      chunk ? MIN(USUAL_SLAB_BYTES / size / USUAL_CHUNKS_IN_SLAB, in_chunk) * USUAL_CHUNKS_IN_SLAB
            : USUAL_SLAB_BYTES / size;
  uint64_t most = MAX(MAX(survey->chunk_bytes, USUAL_SLAB_BYTES) / size, in_chunk), thickness;
  for (;; slabs->axis++) {
    inner /= part->lengths[slabs->axis];
    thickness = MAX(MIN(chunk ? chunk[slabs->axis] : 1, part->lengths[slabs->axis]), 1);
    if (inner <= (thickness > 1 ? most : usual))
      break;
  }
  slabs->steps = MIN(MAX(usual / inner / thickness, 1) * thickness, most / inner);
  part->band = MIN(slabs->steps, part->lengths[slabs->axis]) * inner;
  return OK;
}

static Status check_filters(Part *part, Hid properties) {
  for (int i = 0; i < hdf5.H5Pget_nfilters(properties); i++) {
    char name[64] = "";
    int filter =
        hdf5.H5Pget_filter2(properties, (unsigned)i, NULL, NULL, NULL, sizeof name - 1, name, NULL);
    if (filter < 0)
      return libhdf5_failure(part->name);
    if (hdf5.H5Zfilter_avail(filter) <= 0)
      return part_leave_unread(part,
                               "it needs the HDF5 filter %d (%s), which is not installed; "
                               "HDF5_PLUGIN_PATH names the folders of filters",
                               filter, name);
  }
  return OK;
}

static Status read_shape(Part *part, const Dataset *dataset) {
  Shape shape = {0};
  int rank = hdf5.H5Sget_simple_extent_dims(dataset->space, NULL, NULL);
  if (rank < 0 || rank > H5_MOST_RANK ||
      hdf5.H5Sget_simple_extent_dims(dataset->space, shape.lengths, NULL) < 0)
    return libhdf5_failure(part->name);
  shape.rank = hdf5.H5Sget_simple_extent_type(dataset->space) == H5_NULL_SPACE ? 1 : (unsigned)rank;
  uint64_t bytes = type_size(part->type);
  for (unsigned axis = 0; axis < shape.rank; axis++)
    if (__builtin_mul_overflow(bytes, shape.lengths[axis], &bytes) || bytes > INT64_MAX ||
        shape.lengths[axis] > INT64_MAX)
      return FAIL(INVALID, "%s: its shape is too large to be true", part->name);
  part->count = bytes / type_size(part->type);
  return part_set_shape(part, &shape);
}

// Then all threads can read it, as they would a .npy.
static bool find_stored(Part *part, const Dataset *dataset) {
  size_t size = type_size(part->type);
  int order = hdf5.H5Tget_order(dataset->type);
  uint64_t start = hdf5.H5Dget_offset(dataset->id);
  if (start == H5_NO_ADDRESS || !hdf5.H5Dget_storage_size(dataset->id) || order > H5_BIG_ENDIAN ||
      hdf5.H5Tget_size(dataset->type) != size || hdf5.H5Tget_precision(dataset->type) != 8 * size)
    return false;
  part->read = stored_read;
  part->seeks = true;
  part->start = start;
  part->big_endian = order == H5_BIG_ENDIAN;
  return true;
}

static Status describe(Part *part, const Survey *survey, Dataset *dataset, const char *path) {
  if ((dataset->properties = hdf5.H5Dget_create_plist(dataset->id)) < 0)
    return libhdf5_failure(part->name);
  // Even asking for the shape of such a dataset may open those files.
  int layout = hdf5.H5Pget_layout(dataset->properties);
  if (layout == H5_VIRTUAL || hdf5.H5Pget_external_count(dataset->properties))
    return part_leave_unread(
        part, "it is virtual, or stored in other files, and such links are not followed");
  if ((dataset->space = hdf5.H5Dget_space(dataset->id)) < 0)
    return libhdf5_failure(part->name);
  TRY(read_shape(part, dataset));
  TRY(check_filters(part, dataset->properties));
  if (layout == H5_CONTIGUOUS && find_stored(part, dataset))
    return stored_check_length(part,
                               MIN(hdf5.H5Dget_storage_size(dataset->id),
                                   survey->source->size - MIN(part->start, survey->source->size)));
  uint64_t chunk[H5_MOST_RANK];
  bool is_sound = layout != H5_CHUNKED ||
                  hdf5.H5Pget_chunk(dataset->properties, H5_MOST_RANK, chunk) == (int)part->rank;
  for (unsigned axis = 0; is_sound && layout == H5_CHUNKED && axis < part->rank; axis++)
    is_sound = chunk[axis];
  return is_sound ? plan_slabs(part, survey, layout == H5_CHUNKED ? chunk : NULL, path)
                  : libhdf5_failure(part->name);
}

static Status add_dataset(const Survey *survey, Dataset *dataset, const char *path,
                          bool is_asked_for) {
  Source *source = survey->source;
  Type type = TYPE_COUNT;
  TRY(dataset_open_types(dataset, source->name, &type));
  if (type == TYPE_COUNT && !is_asked_for) {
    if (hdf5.H5Tget_class(dataset->type) != H5_STRING)
      warn(&source->warnings, "%s:%s is left out, since its elements are no plain numbers",
           source->name, path);
    return OK;
  }
  TRY(part_add(survey->parts, (Part){source, hdf5_read, .type = type == TYPE_COUNT ? U8 : type}));
  Part *part = &survey->parts->items[survey->parts->count - 1];
  TRY(part_set_name(part, path, strlen(path)));
  return type == TYPE_COUNT ? part_leave_unread(part, "its elements are no plain numbers")
                            : describe(part, survey, dataset, path);
}

// What is asked for need not be there.
static Status add_object(const Survey *survey, const char *path, bool is_asked_for) {
  Dataset dataset = {.id = hdf5.H5Oopen(survey->file->id, path, survey->file->link_access)};
  if (dataset.id < 0)
    return is_asked_for ? OK : libhdf5_failure(survey->source->name);
  Status status = hdf5.H5Iget_type(dataset.id) == H5_DATASET_ID
                      ? add_dataset(survey, &dataset, path, is_asked_for)
                      : OK;
  dataset_close(&dataset);
  return status;
}

static int by_address(const void *a, const void *b) { return memcmp(a, b, sizeof(uint64_t)); }

static Status take_link(Survey *survey, const char *path, const H5Link *link) {
  Source *source = survey->source;
  if (link->type != H5_HARD_LINK && link->type != H5_SOFT_LINK)
    warn(&source->warnings, "%s:%s is a link to another file, and is not followed", source->name,
         path);
  if (link->type != H5_HARD_LINK || tfind(&link->address, &survey->seen, by_address))
    return OK;
  uint64_t *address = malloc(sizeof *address);
  if (!address ||
      !tsearch(memcpy(address, &link->address, sizeof *address), &survey->seen, by_address)) {
    free(address);
    return OUT_OF_MEMORY();
  }
  return add_object(survey, path, false);
}

static int visit(Hid group, const char *path, const H5Link *link, void *context) {
  (void)group;
  Survey *survey = context;
  return (survey->status = take_link(survey, path, link)) != OK;
}

// A dataset that is asked for by name is found through any link within the file.
static Status add_datasets(Survey *survey, const Setting *tensor) {
  size_t before = survey->parts->count;
  if (tensor)
    TRY(add_object(survey, tensor->text, true));
  if (survey->parts->count > before)
    return OK;
  if (hdf5.H5Lvisit(survey->file->id, H5_BY_NAME, H5_INCREASING, visit, survey) < 0)
    return libhdf5_failure(survey->source->name);
  TRY(survey->status);
  const char *why = text_string(&survey->source->warnings.lines);
  return survey->parts->count > before
             ? OK
             : FAIL(INVALID, "%s: it has no dataset of numbers%s%.*s", survey->source->name,
                    *why ? "; " : "", (int)strcspn(why, "\n"), why);
}

Status hdf5_open(PartList *parts, Source *source, const Config *config) {
  Survey survey = {parts, source,
                   .chunk_bytes = config_count(config, "input.chunk", FILE_CHUNK_BYTES)};
  TRY(libhdf5_open(source->name));
  libhdf5_lock();
  Cursor cursor = {.source = source};
  Status status = hdf5_take(&cursor, &survey.file);
  status = handle_keep(survey.file, status == OK
                                        ? add_datasets(&survey, config_find(config, "input.tensor"))
                                        : status);
  libhdf5_unlock();
  tdestroy(survey.seen, free);
  return status;
}
