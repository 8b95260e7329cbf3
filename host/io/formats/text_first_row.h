// A first row that may not be data: a header of numbers, as in country,2020 or 0,1,2, or units.
#ifndef GPUPRIM_HOST_IO_FORMATS_TEXT_FIRST_ROW_H
#define GPUPRIM_HOST_IO_FORMATS_TEXT_FIRST_ROW_H

#include "host/io/formats/text_sample.h"

// Whether the first row with a number in `column` is unlike the sample's rows below it.
bool may_be_header(const Sample *sample, const Row *first, size_t column);

typedef enum {
  NO_UNITS,
  POSSIBLE_UNITS, // several words above numbers, which could as well be a header below a title
  EVIDENT_UNITS,  // such as m/s or [kg], or there is nothing above a column of text
} Units;
// What the line below `names` holds.
Units units_below(const Sample *sample, const Row *names);

#endif
