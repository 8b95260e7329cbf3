// File formats. Each reads a source's header and adds the segments that it holds.
#ifndef GPUPRIM_HOST_FORMATS_FORMAT_H
#define GPUPRIM_HOST_FORMATS_FORMAT_H

#include "host/config/config.h"
#include "host/io/segment.h"

// The words of input.format, input.separator and input.decimal.
extern const char *const format_words[], *const separator_words[], *const decimal_words[];

typedef Status FormatOpen(SegmentList *parts, Source *source, const Config *config);
// Chooses the format by the config or the file's name.
FormatOpen format_open;
FormatOpen raw_open, npy_open, safetensors_open, png_open, text_open;

// Drops the tensors that the setting does not name. An error if there were some, and none is left.
Status safetensors_pick(SegmentList *parts, const Setting *tensor);

// For elements that are stored as they are. Checks their count against the file's size, or takes it
// from that.
Status stored_add(SegmentList *parts, Segment segment);
Status stored_read(const Segment *segment, Tap *tap, Sink *sink);

#endif
