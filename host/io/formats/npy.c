// NumPy's .npy format, versions 1 to 3.
#include "host/io/formats/format.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MAGIC_BYTES = 6, LARGEST_HEADER = 1 << 16 };

static Status damaged(const Part *part, const char *key) {
  return FAIL(INVALID, "%s: the .npy header is damaged: its '%s' is missing or unreadable",
              part_name(part), key);
}

static const char *skip_blanks(const char *at) { return at + strspn(at, " \t\n"); }

// The header is a Python dict. This gives where the value of `key` begins, or "".
static const char *value_of(const char *header, const char *key) {
  const char *at = strstr(header, key);
  if (!at || !at[strlen(key)])
    return "";
  at = skip_blanks(at + strlen(key) + 1);
  return *at == ':' ? skip_blanks(at + 1) : "";
}

static Status read_type(Part *part, const char *value) {
  if (*value == '[')
    return part_leave_unread(part, "a structured array is not read: save one field of it");
  const char *end = *value == '\'' || *value == '"' ? strchr(value + 1, *value) : NULL;
  if (!end)
    return damaged(part, "descr");
  const char *code = value + 1 + (strchr("<>|=", value[1]) != NULL);
  for (Type type = 0; type < TYPE_COUNT; type++)
    if (end - code == 2 && strncmp(code, type_traits[type].numpy, 2) == 0) {
      part_set_type(part, type);
      part->big_endian = value[1] == '>';
      return OK;
    }
  if (*code == 'O')
    return part_leave_unread(part, "its dtype %.*s holds pickled objects, which are never loaded",
                             (int)MIN(end + 1 - value, 32), value);
  return part_leave_unread(part, "its dtype %.*s is not read: save it as bool, integers or floats",
                           (int)MIN(end + 1 - value, 32), value);
}

static Status read_shape(Part *part, const char *at, Shape *shape, unsigned *long_axes) {
  if (*at != '(')
    return damaged(part, "shape");
  uint64_t bytes = type_size(part->type);
  for (at = skip_blanks(at + 1); *at != ')';) {
    if (!isdigit((unsigned char)*at) || shape->rank == MOST_RANK)
      return damaged(part, "shape");
    char *end;
    uint64_t length = strtoull(at, &end, 10);
    if (__builtin_mul_overflow(bytes, length, &bytes) || bytes > INT64_MAX || length > INT64_MAX)
      return FAIL(INVALID, "%s: the shape in its .npy header is too large to be true",
                  part_name(part));
    *long_axes += length > 1;
    shape->lengths[shape->rank++] = length;
    at = skip_blanks(end + (*end == 'L')); // Python 2 wrote 3L
    if (*at != ',' && *at != ')')
      return damaged(part, "shape");
    at = skip_blanks(at + (*at == ','));
  }
  part->count = bytes / type_size(part->type);
  return OK;
}

Status npy_read_header(Part *part, Cursor *cursor) {
  const char *what = "its .npy header";
  unsigned char lead[MAGIC_BYTES + 2], length[4] = {0};
  TRY(cursor_read_all(cursor, 0, lead, sizeof lead, what));
  if (memcmp(lead, "\x93NUMPY", MAGIC_BYTES) != 0)
    return FAIL(INVALID, "%s: not a .npy file: for plain data set input.format = raw",
                part_name(part));
  unsigned version = lead[MAGIC_BYTES];
  if (version < 1 || version > 3)
    return FAIL(INVALID, "%s: .npy version %u is not read, only 1 to 3", part_name(part), version);
  size_t length_bytes = version == 1 ? 2 : 4;
  TRY(cursor_read_all(cursor, sizeof lead, length, length_bytes, what));
  uint32_t size = length[0] | length[1] << 8 | length[2] << 16 | (uint32_t)length[3] << 24;
  if (size > LARGEST_HEADER)
    return FAIL(INVALID, "%s: its .npy header claims %u bytes; the limit is %d", part_name(part),
                size, LARGEST_HEADER);
  char header[LARGEST_HEADER + 1];
  TRY(cursor_read_all(cursor, sizeof lead + length_bytes, header, size, what));
  part->start = sizeof lead + length_bytes + size;
  header[size] = '\0';

  unsigned long_axes = 0;
  Shape shape = {0};
  TRY(read_type(part, value_of(header, "descr")));
  if (part->unread)
    return OK;
  TRY(read_shape(part, value_of(header, "shape"), &shape, &long_axes));
  const char *order = value_of(header, "fortran_order");
  if (strncmp(order, "True", 4) != 0 && strncmp(order, "False", 5) != 0)
    return damaged(part, "fortran_order");
  part->fortran_order = *order == 'T' && long_axes > 1;
  return part_set_shape(part, &shape);
}

Status npy_open(PartList *parts, Source *source, const Config *config) {
  (void)config;
  Part part = {source, .ends_file = true};
  TRY(npy_read_header(&part, &(Cursor){.source = source}));
  if (!part.unread)
    return stored_add(parts, part);
  error_format("%s: %s", source->name, part.unread);
  part_free(&part);
  return INVALID;
}
