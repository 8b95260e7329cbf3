// Where the numbers stand in a text file, as its first rows and the config show.
#ifndef GPUPRIM_HOST_FORMATS_TEXT_LAYOUT_H
#define GPUPRIM_HOST_FORMATS_TEXT_LAYOUT_H

#include "host/config/config.h"
#include "host/formats/text_cell.h"
#include "host/formats/text_rows.h"

typedef struct {
  Separator separator;
  uint64_t first_line; // of the data
  size_t width, column;
  Marks marks;
  Text header; // its cells; a row equal to it is skipped, since files are often joined
} Layout;

// Adds to `warning` what had to be guessed. Free layout->header even if this fails.
Status layout_find(Layout *layout, Source *source, const Config *config, Text *warning);

#endif
