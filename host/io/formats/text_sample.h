// The first rows of a text file, split by the separator that suits them.
#ifndef GPUPRIM_HOST_IO_FORMATS_TEXT_SAMPLE_H
#define GPUPRIM_HOST_IO_FORMATS_TEXT_SAMPLE_H

#include "host/config/config.h"
#include "host/io/formats/text_rows.h"

typedef struct {
  Separator separator;
  Hashes hashes;
  Row *rows;
  size_t count;
} Sample;

#define EACH_ROW(row, sample)                                                                      \
  for (const Row *(row) = (sample)->rows; (row) != (sample)->rows + (sample)->count; (row)++)
// Those from `first` on, which may be NULL, but for comments.
#define EACH_DATA_ROW(row, sample, first)                                                          \
  for (const Row *(row) = (first); (row) && (row) < (sample)->rows + (sample)->count; (row)++)     \
    if (!(row)->is_comment)

// Free the sample even if this fails.
Status sample_take(Sample *sample, Source *source, const Config *config);
void sample_free(Sample *sample);

#endif
