#include "host/io/meanings.h"

#include "host/base/time.h"
#include "host/io/formats/text_part.h"

static Meaning meaning_of(const PartList *parts, unsigned use, bool has_intervals) {
  const TextLayout *first = text_layout(parts->items, 0);
  bool has_words = false;
  for (size_t i = 0; i < parts->count; i++)
    has_words |= text_layout(&parts->items[i], 0)->has_words;
  return first->cells_are_given || first->coding.meaning               ? first->coding.meaning
         : has_intervals || use & USED_AS_TIME                         ? MEANS_TIME
         : use & USED_WITH_QUOTED || (use == USED_AS_KEY && has_words) ? MEANS_TEXT
                                                                       : MEANS_NUMBER;
}

Status meaning_choose(NamedInputs *all, Input *stream, unsigned use, const Setting *every) {
  PartList *parts = &stream->parts;
  for (size_t i = 0; i < parts->count; i++)
    if (!parts->items[i].is_text || parts->items[i].name)
      return OK;
  every = use & USED_AS_KEY ? every : NULL;
  Coding coding = {meaning_of(parts, use, every), .dictionary = &all->texts};
  if (coding.meaning == MEANS_NUMBER)
    return OK;
  if (use & USED_AS_KEY && !(use & USED_AS_VALUE)) {
    all->every = coding.meaning == MEANS_TIME;
    if (every && !all->every)
      return REFUSE(every, "the column of `by` is read as text, and this needs times");
    if (every && duration_read(every->text, &all->every) != OK)
      return REFUSE(every, "%s", error_message());
    coding = (Coding){MEANS_KEY, all->every, &all->keys};
  }
  for (size_t i = 0; i < parts->count; i++)
    text_set_coding(&parts->items[i], coding);
  return OK;
}

// Ranks agree on the numbers of keys, since each reads all rows to count them.
Status input_start_dictionaries(Input *input, const Strings *texts) {
  NamedInputs *all = input->named;
  if (!all)
    return OK;
  dictionary_free(&all->texts);
  dictionary_free(&all->keys);
  for (size_t i = 0; i < texts->count; i++)
    TRY(dictionary_add(&all->texts, texts->items[i], strlen(texts->items[i]), &(int64_t){0}));
  for (unsigned i = 0; i < all->stream_count; i++) {
    const Span *chosen = &all->streams[i]->chosen;
    for (Part *part = chosen->parts; part < chosen->parts + chosen->part_count; part++)
      part->count = part->has_keys ? UNKNOWN_COUNT : part->count;
  }
  input_recount(input);
  return OK;
}
