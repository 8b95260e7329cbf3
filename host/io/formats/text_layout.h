// Where the numbers stand in a text file, as its first rows and the config show.
#ifndef GPUPRIM_HOST_IO_FORMATS_TEXT_LAYOUT_H
#define GPUPRIM_HOST_IO_FORMATS_TEXT_LAYOUT_H

#include "host/config/config.h"
#include "host/io/formats/text_cell.h"
#include "host/io/formats/text_totals.h"

typedef struct {
  Dialect dialect;
  uint64_t header_line, first_line; // the latter of the data; each may be 0
  size_t width, column;
  Marks marks;
  Type type; // F64, or an integer type if the first rows have whole numbers that need it
  TotalsRule totals;
  bool header_is_given, comments_are_given, type_is_given; // by the config, so none is in doubt
  Text header; // its cells; a row equal to it is skipped, since files are often joined
} TextLayout;

// Warns of what had to be guessed. Free layout->header even if this fails.
Status layout_find(TextLayout *layout, Source *source, const Config *config);

// Adds the cells of the header, if there is one.
Status layout_list_columns(Source *source, const Config *config, Strings *names);

#endif
