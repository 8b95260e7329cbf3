// Where the numbers stand in a text file, as its first rows and the config show.
#ifndef GPUPRIM_HOST_IO_FORMATS_TEXT_LAYOUT_H
#define GPUPRIM_HOST_IO_FORMATS_TEXT_LAYOUT_H

#include "host/config/config.h"
#include "host/io/formats/text_cell.h"
#include "host/io/formats/text_coding.h"
#include "host/io/formats/text_totals.h"

typedef struct {
  Dialect dialect;
  uint64_t header_line, first_line; // the latter of the data; each may be 0
  size_t width, column;
  Marks marks;
  Type type; // F64, or an integer type if the first rows have whole numbers that need it
  TotalsRule totals;
  Coding coding; // as far as the config and the first rows tell
  bool has_words, cells_are_given;
  bool has_truths; // as numbers, its cells true and false are 1 and 0
  bool header_is_given, comments_are_given, type_is_given; // by the config, so none is in doubt
  Text header; // its cells; a row equal to it is skipped, since files are often joined
} TextLayout;

// Gives `take` the layout of the config's column, whose name is NULL; or that of each column that
// input.columns asks for. Warns of what had to be guessed.
typedef Status LayoutTaker(void *context, const TextLayout *layout, const char *name);
Status layout_find(Source *source, const Config *config, LayoutTaker *take, void *context);

// Adds the cells of the header, if there is one.
Status layout_list_columns(Source *source, const Config *config, Strings *names);

#endif
