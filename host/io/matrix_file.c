#include "host/io/matrix_file.h"

#include "host/number.h"
#include "runtime/files.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NPY_HEADER_BYTES = 128, NPY_LEAD_BYTES = 10 };

static Status cannot_write(const MatrixFile *matrix, int error) {
  bool bad_path = error == ENOENT || error == ENOTDIR || error == EISDIR || error == EACCES ||
                  error == ENAMETOOLONG;
  return FAIL(bad_path ? INVALID : FAILED, "%s: cannot write the output: %s", matrix->path,
              strerror(error));
}

static Status open_draft(MatrixFile *matrix, FILE **file) {
  int descriptor, error = file_open_draft(matrix->path, matrix->draft, &descriptor);
  if (!error && !(*file = fdopen(descriptor, "w+"))) {
    error = errno;
    close(descriptor);
    unlink(matrix->draft);
  }
  return error ? cannot_write(matrix, error) : OK;
}

static Status write_npy_header(MatrixFile *matrix) {
  char dict[NPY_HEADER_BYTES];
  int length = NPY_HEADER_BYTES - NPY_LEAD_BYTES;
  snprintf(dict, sizeof dict,
           "{'descr': '<%c%zu', 'fortran_order': False, 'shape': (%" PRIu64 ", %" PRIu64 "), }",
           type_is_real(matrix->type) ? 'f' : 'u', type_size(matrix->type), matrix->rows,
           matrix->columns);
  matrix->start = NPY_HEADER_BYTES;
  return fprintf(matrix->file, "\x93NUMPY%c%c%c%c%-*s\n", 1, 0, length, 0, length - 1, dict) < 0
             ? cannot_write(matrix, errno)
             : OK;
}

Status matrix_file_open(MatrixFile *matrix) {
  const char *extension = file_extension(matrix->path);
  bool is_npy = !strcasecmp(extension, "npy"), is_csv = !strcasecmp(extension, "csv");
  struct stat facts;
  if (!is_npy && !is_csv && strcasecmp(extension, "bin") != 0 && strcasecmp(extension, "raw") != 0)
    return FAIL(INVALID, "%s: name the output .npy, .csv, or .bin for raw bytes", matrix->path);
  if (stat(matrix->path, &facts) == 0 && !S_ISREG(facts.st_mode))
    return FAIL(INVALID, "%s: it exists and is no regular file, so it is not replaced",
                matrix->path);
  if ((Wide)matrix->rows * matrix->columns > INT64_MAX / 16)
    return FAIL(INVALID, "%s: no file can hold so many values", matrix->path);
  if (is_csv) {
    TRY(open_draft(matrix, &matrix->binary));
    unlink(matrix->draft);
  }
  TRY(open_draft(matrix, &matrix->file));
  return is_npy ? write_npy_header(matrix) : OK;
}

Status matrix_file_write(MatrixFile *matrix, uint64_t at, const void *elements, uint64_t count) {
  FILE *file = matrix->binary ? matrix->binary : matrix->file;
  size_t size = type_size(matrix->type);
  if (fseeko(file, (off_t)(matrix->start + at * size), SEEK_SET) != 0 ||
      fwrite(elements, size, count, file) != count)
    return cannot_write(matrix, errno);
  return OK;
}

static Status print_csv(MatrixFile *matrix) {
  if (fseeko(matrix->binary, 0, SEEK_SET) != 0)
    return cannot_write(matrix, errno);
  for (uint64_t i = 1; i <= matrix->rows * matrix->columns; i++) {
    uint64_t bits = 0;
    if (fread(&bits, type_size(matrix->type), 1, matrix->binary) != 1)
      return cannot_write(matrix, EIO);
    Numeral numeral = type_is_real(matrix->type)
                          ? numeral_of_real(real_from_bits(matrix->type, bits))
                          : numeral_of_whole(bits);
    if (fprintf(matrix->file, "%s%c", numeral.text, i % matrix->columns ? ',' : '\n') < 0)
      return cannot_write(matrix, errno);
  }
  return OK;
}

Status matrix_file_close(MatrixFile *matrix, Status so_far) {
  if (matrix->binary && so_far == OK)
    so_far = print_csv(matrix);
  if (matrix->binary)
    fclose(matrix->binary);
  if (!matrix->file)
    return so_far;
  if (fclose(matrix->file) != 0 && so_far == OK)
    so_far = cannot_write(matrix, errno);
  if (so_far == OK && rename(matrix->draft, matrix->path) != 0)
    so_far = cannot_write(matrix, errno);
  if (so_far != OK)
    unlink(matrix->draft);
  return so_far;
}
