// File formats. Each reads a source's header and adds the parts that it holds.
#ifndef GPUPRIM_HOST_IO_FORMATS_FORMAT_H
#define GPUPRIM_HOST_IO_FORMATS_FORMAT_H

#include "host/config/config.h"
#include "host/expression/expression.h"
#include "host/io/part.h"

typedef enum {
  FORMAT_RAW,
  FORMAT_NPY,
  FORMAT_SAFETENSORS,
  FORMAT_PNG,
  FORMAT_TEXT,
  FORMAT_NPZ,
  FORMAT_TIFF,
  FORMAT_HDF5,
  FORMAT_COUNT
} Format;

// The words of input.format, input.compression, input.separator and input.decimal.
extern const char *const format_words[], *const compression_words[], *const separator_words[],
                                                                         *const decimal_words[];

// The format that reads this key of [input], which for tensors stands for all that have them;
// FORMAT_COUNT if there is no such one.
Format format_of_key(const char *key);
static inline bool format_may_have_tensors(Format format) {
  return format == FORMAT_SAFETENSORS || format == FORMAT_NPZ || format == FORMAT_HDF5 ||
         format == FORMAT_TIFF;
}

typedef Status FormatOpen(PartList *parts, Source *source, const Config *config);
FormatOpen raw_open, npy_open, safetensors_open, png_open, text_open, npz_open, tiff_open,
    hdf5_open;
// Describes the part. If its elements are no numbers, it is left unread.
Status npy_read_header(Part *part, Cursor *cursor);

// As format_open would. From then on the source gives the bytes that the format reads.
Status format_choose(Source *source, const Config *config, Format *format);
// Chooses the format by the config, or else by the file's name, or else by its first bytes.
Status format_open(PartList *parts, Source *source, const Config *config, Format *format);

// Text is read as integers only if all the parts can be. The rest is f64.
void text_unify(PartList *parts);

// Makes a part of text give another column of its file too, so that the file is read once.
Status text_join(Part *part, const Part *other);
// That of the part's own column, which is number 0, or of one that was joined to it.
Type text_column_type(const Part *part, unsigned column);
Meaning text_meaning(const Part *part, unsigned column);
// The header of that column; NULL unless it has one in UTF-8.
const char *text_column_name(const Part *part, unsigned column);

// For elements that are stored as they are. Checks their count against the file's size, or takes it
// from that.
Status stored_add(PartList *parts, Part part);
Status stored_read(const Part *part, Cursor *cursor, Sink *sink);
// `bytes` follow the part's start.
Status stored_check_length(const Part *part, uint64_t bytes);
// Makes a part in Fortran order come in C order. It is then held in memory while it is read.
void stored_put_in_order(Part *part);

#endif
