// File formats. Each reads a source's header and adds the parts that it holds.
#ifndef GPUPRIM_HOST_IO_FORMATS_FORMAT_H
#define GPUPRIM_HOST_IO_FORMATS_FORMAT_H

#include "host/config/config.h"
#include "host/io/part.h"

typedef enum {
  FORMAT_RAW,
  FORMAT_NPY,
  FORMAT_SAFETENSORS,
  FORMAT_PNG,
  FORMAT_TEXT,
  FORMAT_COUNT
} Format;

// The words of input.format, input.separator and input.decimal.
extern const char *const format_words[], *const separator_words[], *const decimal_words[];

// The one format that reads this key of [input]; FORMAT_COUNT if there is no such one.
Format format_of_key(const char *key);

typedef Status FormatOpen(PartList *parts, Source *source, const Config *config);
FormatOpen raw_open, npy_open, safetensors_open, png_open, text_open;

// As format_open would.
Status format_choose(Source *source, const Config *config, Format *format);
// Chooses the format by the config, or else by the file's name, or else by its first bytes.
Status format_open(PartList *parts, Source *source, const Config *config, Format *format);

// Text is read as integers only if all the parts can be. The rest is f64.
void text_unify(PartList *parts);

// Makes a part of text give another column of its file too, so that the file is read once.
Status text_join(Part *part, const Part *other);
// That of the part's own column, which is number 0, or of one that was joined to it.
Type text_column_type(const Part *part, unsigned column);

// For elements that are stored as they are. Checks their count against the file's size, or takes it
// from that.
Status stored_add(PartList *parts, Part part);
Status stored_read(const Part *part, Cursor *cursor, Sink *sink);
// Makes a part in Fortran order come in C order. It is then held in memory while it is read.
void stored_put_in_order(Part *part);

#endif
