#include "host/io/formats/text_coding.h"

#include "host/base/time.h"

// Intervals are counted from 1970, so a day begins at midnight in UTC.
static int64_t start_of_interval(int64_t time, int64_t every) {
  int64_t past = time % every, start;
  return __builtin_sub_overflow(time, past < 0 ? past + every : past, &start) ? INT64_MIN : start;
}

bool coding_find(const Coding *coding, const char *cell, size_t length, int64_t *code) {
  int64_t start;
  if (coding->meaning == MEANS_TIME)
    return time_parse(cell, length, code);
  if (coding->every) {
    if (!time_parse(cell, length, &start))
      return false;
    start = start_of_interval(start, coding->every);
    cell = (const char *)&start;
    length = sizeof start;
  }
  *code = dictionary_find(coding->dictionary, cell, length);
  return coding->meaning == MEANS_TEXT ||
         (*code != NOT_LISTED && dictionary_entry(coding->dictionary, (uint64_t)*code)->is_used);
}

Status coding_read(const Coding *coding, const char *cell, size_t length, int64_t *code) {
  if (coding_find(coding, cell, length, code))
    return OK;
  if (coding->meaning == MEANS_KEY && !coding->every)
    return dictionary_add(coding->dictionary, cell, length, code);
  TRY(time_read(cell, length, code));
  int64_t start = start_of_interval(*code, coding->every);
  return dictionary_add(coding->dictionary, (const char *)&start, sizeof start, code);
}
