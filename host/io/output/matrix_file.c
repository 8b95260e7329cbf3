#include "host/io/output/matrix_file.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

static Status begin(MatrixFile *matrix) {
  Output *output = matrix->output;
  if (output->format == AS_SVG)
    return FAIL(INVALID, "%s: only a histogram or groups are plotted", output->temporary.path);
  if (output->format == AS_SAFETENSORS)
    return FAIL(INVALID, "%s: this array is written as .npy, .csv or .bin", output->temporary.path);
  if (output->format == AS_NPY && !*type_traits[matrix->type].numpy)
    return FAIL(INVALID, "%s: NumPy has no %s: write .bin or .csv", output->temporary.path,
                type_name(matrix->type));
  if ((Wide)matrix->rows * matrix->columns > INT64_MAX / 16)
    return FAIL(INVALID, "%s: no file can hold so many values", output->temporary.path);
  TRY(output_begin(output, false));
  if (output->format == AS_CSV) {
    matrix->elements = &matrix->unprinted;
    TRY(temporary_open(matrix->elements, output->temporary.path));
    temporary_unlink(matrix->elements);
    return OK;
  }
  matrix->elements = &output->temporary;
  Text dtype = {0}, shape = {0};
  text_printf(&dtype, "'<%s'", type_traits[matrix->type].numpy);
  text_printf(&shape, "%" PRIu64 ",", matrix->rows);
  if (!matrix->is_vector)
    text_printf(&shape, " %" PRIu64, matrix->columns);
  TRY(array_begin(output, &dtype, &shape));
  off_t start = ftello(output->temporary.file);
  matrix->start = (uint64_t)start;
  return start < 0 ? temporary_failure(&output->temporary, errno) : OK;
}

Status matrix_file_open(MatrixFile *matrix) {
  MatrixFile rest = *matrix;
  TRY(begin(matrix));
  if (!(rest.output = rest.output->next))
    return OK;
  if (!(matrix->next = malloc(sizeof rest)))
    return OUT_OF_MEMORY();
  *matrix->next = rest;
  return matrix_file_open(matrix->next);
}

Status matrix_file_write(MatrixFile *matrix, uint64_t at, const void *elements, uint64_t count) {
  FILE *file = matrix->elements->file;
  size_t size = type_size(matrix->type);
  if (count && (fseeko(file, (off_t)(matrix->start + at * size), SEEK_SET) != 0 ||
                fwrite(elements, size, count, file) != count))
    return temporary_failure(matrix->elements, errno);
  return matrix->next ? matrix_file_write(matrix->next, at, elements, count) : OK;
}

static Status print_csv(MatrixFile *matrix) {
  const TemporaryFile *temporary = &matrix->output->temporary;
  if (fseeko(matrix->unprinted.file, 0, SEEK_SET) != 0)
    return temporary_failure(temporary, errno);
  for (uint64_t i = 1; i <= matrix->rows * matrix->columns; i++) {
    uint64_t bits = 0;
    if (fread(&bits, type_size(matrix->type), 1, matrix->unprinted.file) != 1)
      return temporary_failure(temporary, EIO);
    Numeral numeral = numeral_of(matrix->type, scalar_at(matrix->type, &bits, 0));
    if (fprintf(temporary->file, "%s%c", numeral.text, i % matrix->columns ? ',' : '\n') < 0)
      return temporary_failure(temporary, errno);
  }
  return OK;
}

Status matrix_file_close(MatrixFile *matrix, Status so_far) {
  if (matrix->next)
    so_far = matrix_file_close(matrix->next, so_far);
  free(matrix->next);
  if (matrix->unprinted.file && so_far == OK)
    so_far = print_csv(matrix);
  temporary_close(&matrix->unprinted);
  return matrix->elements ? output_end(matrix->output, so_far) : so_far;
}
