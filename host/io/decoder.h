// Draws a source's bytes through a codec, from the first to the last.
#ifndef GPUPRIM_HOST_IO_DECODER_H
#define GPUPRIM_HOST_IO_DECODER_H

#include "host/io/source.h"

// Gives the next bytes of a source that has a codec: none only at the end.
Status decoder_draw(Cursor *cursor, char *bytes, size_t size, size_t *got);
// As cursor_check_unchanged.
Status decoder_check_unchanged(Source *source);
// Frees the decoder, if there is one. Another would start from the first byte.
void decoder_close(Source *source);

#endif
