// Numbers can head columns too, as in country,2020 or 0,1,2.
#ifndef GPUPRIM_HOST_IO_FORMATS_TEXT_FIRST_ROW_H
#define GPUPRIM_HOST_IO_FORMATS_TEXT_FIRST_ROW_H

#include "host/io/formats/text_sample.h"

// Whether the first row with a number in `column` is unlike the sample's rows below it.
bool may_be_header(const Sample *sample, const Row *first, size_t column);

#endif
