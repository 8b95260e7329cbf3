#include "tools/cli/held_output.h"

#include <stdio_ext.h>
#include <stdlib.h>

typedef struct {
  long at;
  Passage passage;
} Repeat;

bool held_open(HeldOutput *held) {
  *held = (HeldOutput){0};
  held->text = open_memstream(&held->text_bytes, &held->text_size);
  held->repeats = open_memstream(&held->repeat_bytes, &held->repeat_size);
  // One thread at a time prints, and the lock would cost as much as a short text.
  if (held->text)
    __fsetlocking(held->text, FSETLOCKING_BYCALLER);
  return held->text && held->repeats;
}

void held_repeat(HeldOutput *held, Passage passage) {
  fwrite(&(Repeat){ftell(held->text), passage}, sizeof(Repeat), 1, held->repeats);
}

static bool close_whole(FILE *stream) {
  bool is_whole = stream && !ferror(stream);
  return stream && fclose(stream) == 0 && is_whole;
}

static bool put(const HeldOutput *held, Passage passage, FILE *to) {
  size_t size = (size_t)(passage.end - passage.begin);
  return fwrite(held->text_bytes + passage.begin, 1, size, to) == size;
}

static bool pass_on(const HeldOutput *held, FILE *to) {
  const Repeat *repeats = (const Repeat *)held->repeat_bytes;
  long done = 0;
  for (size_t i = 0; i < held->repeat_size / sizeof *repeats; done = repeats[i++].at)
    if (!put(held, (Passage){done, repeats[i].at}, to) || !put(held, repeats[i].passage, to))
      return false;
  return put(held, (Passage){done, (long)held->text_size}, to) && fflush(to) == 0;
}

bool held_close(HeldOutput *held, FILE *to) {
  bool is_whole = close_whole(held->text);
  is_whole = close_whole(held->repeats) && is_whole && (!to || pass_on(held, to));
  free(held->text_bytes);
  free(held->repeat_bytes);
  return is_whole;
}
