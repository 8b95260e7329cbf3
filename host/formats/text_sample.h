// The first rows of a text file, split by the separator that suits them.
#ifndef GPUPRIM_HOST_FORMATS_TEXT_SAMPLE_H
#define GPUPRIM_HOST_FORMATS_TEXT_SAMPLE_H

#include "host/config/config.h"
#include "host/formats/text_rows.h"

typedef struct {
  Separator separator;
  Row *rows;
  size_t count;
} Sample;

#define EACH_ROW(row, sample)                                                                      \
  for (const Row *(row) = (sample)->rows; (row) != (sample)->rows + (sample)->count; (row)++)

// Free the sample even if this fails.
Status sample_take(Sample *sample, Source *source, const Config *config);
void sample_free(Sample *sample);

#endif
