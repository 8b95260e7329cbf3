#include "host/io/formats/hdf5_file.h"

#include <stdio.h>
#include <stdlib.h>

static void close_file(Handle *handle) {
  libhdf5_lock();
  libhdf5_release(((Hdf5File *)handle)->link_access);
  libhdf5_release(((Hdf5File *)handle)->id);
  libhdf5_unlock();
  free(handle);
}

static int refuse_link(const char *parent_file, const char *parent_group, const char *file,
                       const char *object, const unsigned *flags, Hid access, void *context) {
  (void)parent_file, (void)parent_group, (void)file, (void)object, (void)flags, (void)access,
      (void)context;
  return -1;
}

// The image of a file in memory needs a name that no file has.
static Hid open_source(const Source *source, Hid access) {
  char name[64];
  if (source->head.size < source->size || !source->size)
    return hdf5.H5Fopen(strcmp(source->path, "-") ? source->path : "/dev/stdin", H5_READ_ONLY,
                        access);
  snprintf(name, sizeof name, "/dev/null/%p", (const void *)source);
  return hdf5.H5Pset_fapl_core(access, 1 << 20, false) < 0 ||
                 hdf5.H5Pset_file_image(access, source->head.data, source->head.size) < 0
             ? -1
             : hdf5.H5Fopen(name, H5_READ_ONLY, access);
}

Status hdf5_take(Cursor *cursor, Hdf5File **taken) {
  if ((*taken = handle_take(cursor)))
    return OK;
  Hdf5File *file = *taken = malloc(sizeof *file);
  if (!file)
    return OUT_OF_MEMORY();
  Hid access = hdf5.H5Pcreate(*hdf5.file_access_class);
  *file = (Hdf5File){{cursor->source, close_file, .cursor = cursor},
                     .link_access = hdf5.H5Pcreate(*hdf5.link_access_class)};
  Status status = access < 0 || hdf5.H5Pset_elink_cb(file->link_access, refuse_link, NULL) < 0 ||
                          (file->id = open_source(cursor->source, access)) < 0
                      ? libhdf5_failure(cursor->source->name)
                      : OK;
  libhdf5_release(access);
  return status;
}

static Type find_type(TypeKind kind, size_t size, size_t exponent_bits) {
  Type type = 0;
  while (type <= F64 && (type_traits[type].kind != kind || type_size(type) != size ||
                         (size_t)type_traits[type].exponent_bits != exponent_bits))
    type++;
  return type <= F64 ? type : TYPE_COUNT;
}

// Reals keep their width, which the library has no native type for at 16 bits.
static Type open_real_type(Dataset *dataset) {
  size_t sign_at, exponent_at, exponent_bits, fraction_at, fraction_bits,
      size = hdf5.H5Tget_size(dataset->type);
  if (hdf5.H5Tget_fields(dataset->type, &sign_at, &exponent_at, &exponent_bits, &fraction_at,
                         &fraction_bits) < 0 ||
      sign_at != 8 * size - 1 || exponent_at + exponent_bits != sign_at || fraction_at ||
      fraction_bits != exponent_at)
    return TYPE_COUNT;
  dataset->type_in_memory = hdf5.H5Tcopy(dataset->type);
  return hdf5.H5Tset_order(dataset->type_in_memory, H5_LITTLE_ENDIAN) < 0
             ? TYPE_COUNT
             : find_type(REAL_TYPE, size, exponent_bits);
}

// The library trusts that an enumeration is as wide as its integers, and crashes if it is not.
static bool is_sound_enumeration(Hid type) {
  Hid base = hdf5.H5Tget_super(type);
  size_t size = hdf5.H5Tget_size(type);
  bool is_sound = base >= 0 && hdf5.H5Tget_size(base) == size && size <= sizeof(uint64_t);
  libhdf5_release(base);
  return is_sound;
}

Status dataset_open_types(Dataset *dataset, const char *name, Type *type) {
  if ((dataset->type = hdf5.H5Dget_type(dataset->id)) < 0)
    return libhdf5_failure(name);
  int class = hdf5.H5Tget_class(dataset->type);
  if (class == H5_ENUM && !is_sound_enumeration(dataset->type))
    return libhdf5_failure(name);
  *type = class == H5_FLOAT ? open_real_type(dataset) : TYPE_COUNT;
  // h5py writes bools as an enumeration, and PyTables as a field of bits.
  if (class != H5_INTEGER && class != H5_ENUM && class != H5_BITFIELD)
    return OK;
  bool is_bool = class == H5_BITFIELD ||
                 (class == H5_ENUM && hdf5.H5Tget_member_index(dataset->type, "TRUE") == 1);
  bool is_signed = !is_bool && hdf5.H5Tget_sign(dataset->type) == H5_SIGNED;
  if ((dataset->type_in_memory = hdf5.H5Tget_native_type(dataset->type, H5_DEFAULT)) >= 0)
    *type = find_type(is_signed ? SIGNED_TYPE : UNSIGNED_TYPE,
                      hdf5.H5Tget_size(dataset->type_in_memory), 0);
  return OK;
}

void dataset_close(const Dataset *dataset) {
  const Hid all[] = {dataset->type_in_memory, dataset->type, dataset->space, dataset->properties,
                     dataset->id};
  for (size_t i = 0; i < LENGTH(all); i++)
    libhdf5_release(all[i]);
}

typedef struct {
  uint64_t start[H5_MOST_RANK], lengths[H5_MOST_RANK];
  uint64_t first, count; // of its elements, in the whole
} Slab;

// The one that has that element.
static void find_slab(const Part *part, uint64_t element, Slab *slab) {
  const Slabs *slabs = part->details;
  uint64_t stride = 1;
  slab->first = 0;
  slab->count = 1;
  for (unsigned axis = part->rank; axis--; stride *= part->lengths[axis]) {
    uint64_t length = part->lengths[axis], index = element / stride % length;
    uint64_t steps = axis > slabs->axis ? length : axis == slabs->axis ? slabs->steps : 1;
    slab->start[axis] = index - index % steps;
    slab->lengths[axis] = MIN(steps, length - slab->start[axis]);
    slab->first += slab->start[axis] * stride;
    slab->count *= slab->lengths[axis];
  }
}

static Status fetch_slab(const Part *part, const Hdf5File *file, Dataset *dataset, const Slab *slab,
                         void *elements) {
  const char *name = part_name(part);
  Type type = TYPE_COUNT;
  if ((dataset->id =
           hdf5.H5Oopen(file->id, ((const Slabs *)part->details)->path, file->link_access)) < 0 ||
      (dataset->space = hdf5.H5Dget_space(dataset->id)) < 0)
    return libhdf5_failure(name);
  TRY(dataset_open_types(dataset, name, &type));
  if (type != part->type ||
      hdf5.H5Sget_simple_extent_dims(dataset->space, NULL, NULL) != (int)part->rank)
    return FAIL(INVALID, "%s: it changed while being read", name);
  Hid in_memory = hdf5.H5Screate_simple((int)part->rank, slab->lengths, NULL);
  Status status =
      in_memory < 0 ||
              (part->rank && hdf5.H5Sselect_hyperslab(dataset->space, H5_SELECT_SET, slab->start,
                                                      NULL, slab->lengths, NULL) < 0) ||
              hdf5.H5Dread(dataset->id, dataset->type_in_memory, in_memory, dataset->space,
                           H5_DEFAULT, elements) < 0
          ? libhdf5_failure(name)
          : OK;
  libhdf5_release(in_memory);
  return status;
}

// Nothing is held while the sink waits for room, so all threads share one handle.
static Status read_slab(const Part *part, Cursor *cursor, const Slab *slab, void *elements) {
  Hdf5File *file;
  Dataset dataset = {0};
  libhdf5_lock();
  Status status = hdf5_take(cursor, &file);
  if (status == OK)
    status = fetch_slab(part, file, &dataset, slab, elements);
  dataset_close(&dataset);
  status = handle_keep(file, status);
  libhdf5_unlock();
  return status;
}

Status hdf5_read(const Part *part, Cursor *cursor, Sink *sink) {
  size_t size = type_size(part->type);
  // The library reads the file by itself. This opens it for the cursor, which sees if it changes.
  TRY(cursor_read(cursor, 0, &(char){0}, 1, &(size_t){0}));
  char *elements = malloc(part->band * size + 1);
  Status status = elements ? OK : OUT_OF_MEMORY();
  Slab slab;
  for (uint64_t at = sink->skip / size; status == OK && sink->wanted;
       at = slab.first + slab.count) {
    find_slab(part, at, &slab);
    // A dataset that is never filled leaves untouched what was not written.
    memset(elements, 0, slab.count * size);
    sink->skip = (at - slab.first) * size;
    if ((status = read_slab(part, cursor, &slab, elements)) == OK)
      status = sink_put(sink, elements, slab.count * size);
  }
  free(elements);
  return status;
}
