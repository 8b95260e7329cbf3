#include "host/io/decoder.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { BUFFER_BYTES = 128 << 10 };

typedef struct Decoder {
  Cursor cursor; // of the inner source
  uint64_t at;
  bool has_all_input;
  void *state;
  Flow flow;
  char *ready; // up to flow.out
  char in[BUFFER_BYTES], out[BUFFER_BYTES];
} Decoder;

static Status start(Source *source) {
  Decoder *decoder = source->decoder = malloc(sizeof *decoder);
  if (!decoder)
    return OUT_OF_MEMORY();
  memset(decoder, 0, offsetof(Decoder, in));
  decoder->cursor.source = source->inner;
  decoder->flow.in = decoder->in;
  Status status = source->codec->open(&decoder->state, source->encoding, source->name);
  if (status != OK)
    decoder_close(source);
  return status;
}

static Status read_more(Decoder *decoder) {
  Flow *flow = &decoder->flow;
  size_t got, room = BUFFER_BYTES - flow->in_size;
  flow->in = memmove(decoder->in, flow->in, flow->in_size);
  TRY(cursor_read(&decoder->cursor, decoder->at, flow->in + flow->in_size, room, &got));
  flow->in_size += got;
  decoder->at += got;
  decoder->has_all_input = got < room;
  return OK;
}

// Leaves nothing ready only at the end.
static Status decode_more(const Source *source) {
  Decoder *decoder = source->decoder;
  Flow *flow = &decoder->flow;
  decoder->ready = flow->out = decoder->out;
  flow->out_size = BUFFER_BYTES;
  for (;;) {
    size_t waiting = flow->in_size;
    Status status = source->codec->convert(decoder->state, flow);
    if (status != OK)
      return FAIL(status, "%s: at byte %" PRIu64 ": %s", source->name, decoder->at - flow->in_size,
                  error_message());
    if (flow->out > decoder->ready)
      return OK;
    if (flow->in_size < waiting)
      continue;
    if (decoder->has_all_input)
      return flow->may_end && !flow->in_size
                 ? OK
                 : FAIL(INVALID, "%s: cut short at byte %" PRIu64, source->name, decoder->at);
    TRY(read_more(decoder));
  }
}

Status decoder_draw(Cursor *cursor, char *bytes, size_t size, size_t *got) {
  Source *source = cursor->source;
  if (!source->decoder)
    TRY(start(source));
  Decoder *decoder = source->decoder;
  decoder->cursor.watch = cursor->watch;
  Status status = decoder->ready == decoder->flow.out ? decode_more(source) : OK;
  decoder->cursor.watch = NULL;
  TRY(status);
  *got = MIN(size, (size_t)(decoder->flow.out - decoder->ready));
  memcpy(bytes, decoder->ready, *got);
  decoder->ready += *got;
  if (*got)
    return OK;
  status = decoder_check_unchanged(source);
  decoder_close(source);
  return status;
}

Status decoder_check_unchanged(Source *source) {
  return source->decoder ? cursor_check_unchanged(&source->decoder->cursor) : OK;
}

void decoder_close(Source *source) {
  if (!source->decoder)
    return;
  source->codec->close(source->decoder->state);
  cursor_close(&source->decoder->cursor);
  free(source->decoder);
  source->decoder = NULL;
}
