// NumPy's .npz: a zip archive with a .npy for each array. libzip checks a member's CRC when its
// last byte is read, so even a stored member is read in order.
#include "host/io/formats/format.h"
#include "host/io/handles.h"
#include "host/io/libraries/libdeflate.h"
#include "host/io/libraries/libzip.h"
#include "runtime/files.h"

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

enum { MOST_INFLATED_WHOLE = 32 << 20 }; // bytes

// A part's details.
typedef struct {
  uint64_t index, size, packed_size;
  uint32_t crc;
  bool is_inflated_whole; // by libdeflate, while the reader waits for the members before it
} Entry;

typedef struct {
  Handle handle;
  Zip *zip;
} Archive;

typedef struct {
  Cursor cursor; // first, so that its address is the member's
  const char *name;
  Archive *archive;
  ZipFile *file;
  uint64_t at;
  const char *inflated; // or NULL
} Member;

static int64_t serve(void *context, void *data, uint64_t size, ZipCommand command) {
  Handle *handle = context;
  int64_t at;
  switch (command) {
  case ZIP_SUPPORTS:
    return ZIP_READ_COMMANDS;
  case ZIP_STAT:
    ((ZipStat *)data)->size = handle->source->size;
    ((ZipStat *)data)->valid |= ZIP_HAS_SIZE;
    return 0;
  case ZIP_READ:
    return handle_read(handle, data, size);
  case ZIP_SEEK:
    at = libzip.zip_source_seek_compute_offset(handle->at, handle->source->size, data, size, NULL);
    handle->at = (uint64_t)MAX(at, 0);
    return MIN(at, 0);
  case ZIP_TELL:
    return (int64_t)handle->at;
  case ZIP_ERROR:
    return libzip_report(data, ZIP_READ_ERROR);
  default:
    return 0;
  }
}

static Status failure(const Archive *archive, const char *name, ZipError *error) {
  TRY(archive->handle.status);
  return error->code == ZIP_NO_MEMORY ? OUT_OF_MEMORY()
                                      : FAIL(INVALID, "%s: cut short, damaged, or no .npz: %s",
                                             name, libzip.zip_error_strerror(error));
}

static void close_archive(Handle *handle) {
  if (((Archive *)handle)->zip)
    libzip.zip_discard(((Archive *)handle)->zip);
  free(handle);
}

// Give it to handle_keep even if this fails.
static Status take_archive(Cursor *cursor, Archive **taken) {
  if ((*taken = handle_take(cursor)))
    return OK;
  Archive *archive = *taken = malloc(sizeof *archive);
  if (!archive)
    return OUT_OF_MEMORY();
  ZipError error = {0};
  *archive = (Archive){.handle = {cursor->source, close_archive, .cursor = cursor}};
  archive->zip = libzip_open_archive(serve, archive, ZIP_READ_ONLY, &error);
  Status status = archive->zip ? OK : failure(archive, cursor->source->name, &error);
  libzip.zip_error_fini(&error);
  return status;
}

static Status draw(Member *member, char *bytes, size_t size, size_t *got) {
  int64_t step = libzip.zip_fread(member->file, bytes, size);
  if (step < 0)
    return failure(member->archive, member->name, libzip.zip_file_get_error(member->file));
  member->at += *got = (size_t)step;
  return OK;
}

// Only forwards.
static Status read_member(Cursor *cursor, uint64_t at, void *bytes, size_t size, size_t *got) {
  Member *member = (Member *)cursor;
  size_t step = 1;
  for (char skipped[1 << 16]; step && member->at < at;)
    TRY(draw(member, skipped, MIN(at - member->at, sizeof skipped), &step));
  for (*got = 0; step && *got < size; *got += step)
    TRY(draw(member, (char *)bytes + *got, size - *got, &step));
  return OK;
}

static Status open_member(Member *member, Archive *archive, const Part *part, uint32_t flags) {
  *member = (Member){
      {part->source, .read = read_member},
      part_name(part),
      archive,
      .file = libzip.zip_fopen_index(archive->zip, ((const Entry *)part->details)->index, flags)};
  return member->file ? OK : failure(archive, member->name, libzip.zip_get_error(archive->zip));
}

// member->at is its size.
static Status read_inflated(Cursor *cursor, uint64_t at, void *bytes, size_t size, size_t *got) {
  const Member *member = (Member *)cursor;
  at = MIN(at, member->at);
  memcpy(bytes, member->inflated + at, *got = MIN(size, member->at - at));
  return OK;
}

static Status inflate_whole(Member *member, const Entry *entry, void *decompressor, char *buffer) {
  char *packed = buffer + entry->size;
  size_t got;
  TRY(read_member(&member->cursor, 0, packed, entry->packed_size, &got));
  if (libdeflate.libdeflate_deflate_decompress(decompressor, packed, got, buffer, entry->size,
                                               NULL) != 0 ||
      libdeflate.libdeflate_crc32(0, buffer, entry->size) != entry->crc)
    return FAIL(INVALID, "%s: cut short or damaged: it does not inflate to its size and CRC",
                member->name);
  member->cursor.read = read_inflated;
  member->inflated = buffer;
  member->at = entry->size;
  return OK;
}

static Status read_whole(const Part *part, Member *member, Sink *sink) {
  const Entry *entry = part->details;
  void *decompressor = libdeflate.libdeflate_alloc_decompressor();
  char *buffer = malloc(entry->size + entry->packed_size);
  Status status =
      decompressor && buffer ? inflate_whole(member, entry, decompressor, buffer) : OUT_OF_MEMORY();
  libdeflate.libdeflate_free_decompressor(decompressor);
  if (status == OK)
    status = stored_read(part, &member->cursor, sink);
  free(buffer);
  return status;
}

static Status decode(const Part *part, Cursor *cursor, Sink *sink) {
  bool is_whole = ((const Entry *)part->details)->is_inflated_whole;
  Archive *archive;
  Member member;
  Status status = take_archive(cursor, &archive);
  if (status == OK &&
      (status = open_member(&member, archive, part, is_whole ? ZIP_AS_PACKED : 0)) == OK) {
    status = is_whole ? read_whole(part, &member, sink) : stored_read(part, &member.cursor, sink);
    libzip.zip_fclose(member.file);
  }
  return handle_keep(archive, status);
}

static Status check_claim(const Part *part, const ZipStat *entry) {
  uint64_t ratio = entry->method == ZIP_STORED ? 1 : DEFLATE_BEST_RATIO;
  if (entry->packed_size > part->source->size || entry->size / ratio > entry->packed_size)
    return FAIL(INVALID,
                "%s: cut short or damaged: it claims %" PRIu64 " bytes packed into %" PRIu64,
                part->name, entry->size, entry->packed_size);
  return OK;
}

static bool is_npy(const char *name) { return strcasecmp(file_extension(name), "npy") == 0; }

static Status describe(Part *part, Archive *archive, const ZipStat *entry, bool has_libdeflate) {
  bool is_array = is_npy(entry->name);
  TRY(part_set_name(part, entry->name, strlen(entry->name) - (is_array ? strlen(".npy") : 0)));
  if (!is_array)
    return part_leave_unread(part, "it is no .npy");
  if (entry->encryption || (entry->method != ZIP_STORED && entry->method != ZIP_DEFLATED))
    return part_leave_unread(part, "it is encrypted, or neither stored nor deflated");
  TRY(check_claim(part, entry));
  Entry *own = part->details = malloc(sizeof *own);
  if (!own)
    return OUT_OF_MEMORY();
  *own = (Entry){entry->index, entry->size, entry->packed_size, entry->crc,
                 has_libdeflate && entry->method == ZIP_DEFLATED &&
                     MAX(entry->size, entry->packed_size) <= MOST_INFLATED_WHOLE};
  Member member;
  TRY(open_member(&member, archive, part, 0));
  Status status = npy_read_header(part, &member.cursor);
  libzip.zip_fclose(member.file);
  TRY(status);
  part->band = own->is_inflated_whole ? part->count : 0;
  return part->unread ? OK : stored_check_length(part, entry->size - MIN(part->start, entry->size));
}

// What an archiver adds: folders, and on macOS a file of attributes for each member.
static bool is_clutter(const char *name) {
  return !*name || name[strlen(name) - 1] == '/' ||
         strncmp(name, "__MACOSX/", strlen("__MACOSX/")) == 0;
}

static Status add_members(PartList *parts, Source *source, Archive *archive) {
  bool has_array = false, has_libdeflate = libdeflate_open(source->name) == OK;
  for (int64_t i = 0, count = libzip.zip_get_num_entries(archive->zip, 0); i < count; i++) {
    ZipStat entry;
    if (libzip.zip_stat_index(archive->zip, (uint64_t)i, 0, &entry) != 0)
      return failure(archive, source->name, libzip.zip_get_error(archive->zip));
    if (is_clutter(entry.name))
      continue;
    has_array |= is_npy(entry.name);
    TRY(part_add(parts, (Part){source, decode, .ends_file = true}));
    TRY(describe(&parts->items[parts->count - 1], archive, &entry, has_libdeflate));
  }
  return has_array ? OK : FAIL(INVALID, "%s: it is a zip archive, but holds no .npy", source->name);
}

Status npz_open(PartList *parts, Source *source, const Config *config) {
  (void)config;
  Cursor cursor = {.source = source};
  Archive *archive;
  TRY(libzip_open(source->name));
  Status status = take_archive(&cursor, &archive);
  status = handle_keep(archive, status == OK ? add_members(parts, source, archive) : status);
  cursor_close(&cursor);
  return status;
}
