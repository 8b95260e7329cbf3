#include "host/config/option.h"

#include "host/base/names.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <xxhash.h>

const char *const switch_words[] = {"no|false|off|0", "yes|true|on|1", NULL};

static Status parse_number(const char *text, Number *number) {
  if (number_parse(text, strlen(text), number))
    return OK;
  if (strchr(text, ','))
    return FAIL(INVALID, "a comma in a number is ambiguous: write 1000 or 1_000, and 1.5");
  return FAIL(INVALID, "not a number: write it like 1000, 1_000, 2.5e6, 2^20 or 1M");
}

// In much of the world 1.000 is a thousand.
static bool may_mark_thousands(const char *text) {
  const char *point = strchr(text, '.');
  return point && strlen(point) == 4 && strspn(point + 1, "0123456789") == 3;
}

// A seed of 2^64 or more stands for a hash of its remainder by the greatest prime below that.
static bool parse_long_seed(const char *text, uint64_t *seed) {
  const uint64_t prime = -(uint64_t)59;
  uint64_t remainder;
  if (!number_parse_remainder(text, prime, &remainder))
    return false;
  *seed = XXH64(&remainder, sizeof remainder, 0);
  return true;
}

static Status parse_count(const Option *option, const char *text, uint64_t *count) {
  Number number;
  if (may_mark_thousands(text))
    return FAIL(INVALID, "a point before three digits is ambiguous: write 1000 or 1_000, or 1");
  bool is_short = number_parse(text, strlen(text), &number) && number.real < 0x1p65 &&
                  (number.whole <= UINT64_MAX || !number.is_whole);
  if (option->is_seed && !is_short && parse_long_seed(text, count))
    return OK;
  TRY(parse_number(text, &number));
  uint64_t most = option->most ? option->most : UINT64_MAX;
  if (!number.is_whole && !(fabs(number.real) >= 0x1p64))
    return FAIL(INVALID, "not a whole number");
  if (number.is_whole && number.whole >= option->least && number.whole <= most &&
      number.whole % MAX(option->step, 1) == 0) {
    *count = (uint64_t)number.whole;
    return OK;
  }
  if (option->step)
    return FAIL(INVALID, "must be a multiple of %" PRIu64 " from %" PRIu64 " to %" PRIu64,
                option->step, option->least, most);
  return FAIL(INVALID, "must be from %" PRIu64 " to %" PRIu64, option->least, most);
}

// In 0, 1,500 the second comma may mark thousands.
static bool has_doubtful_comma(const char *text) {
  bool spaced = strstr(text, ", "), tight = false;
  for (const char *comma = text; (comma = strchr(comma, ',')); comma++)
    tight |= strspn(comma + 1, "0123456789") == 3;
  return spaced && tight;
}

Status option_check_comma(const char *comma) {
  if (comma[1] == '0' && strspn(comma + 1, "0123456789") == 3)
    return FAIL(INVALID, "a comma in a number is ambiguous: write 1000 or 1_000");
  return OK;
}

static Status split_list(char *text, Number *numbers, size_t *count) {
  size_t length = strlen(text);
  if (strchr("[(", *text) && strchr("])", text[length - 1]))
    text[0] = text[length - 1] = ' ';
  if (has_doubtful_comma(text))
    return FAIL(
        INVALID,
        "a comma before three digits is ambiguous: write 1000, and a blank after each comma");
  const char *separators = strchr(text, ';') ? ";" : strchr(text, ',') ? "," : " \t";
  for (char *item; (item = strsep(&text, separators));) {
    Number number;
    item += strspn(item, " \t");
    if (!*item && (!text || *separators == ' '))
      continue;
    if (parse_number(item, &number) != OK)
      return FAIL(INVALID, "at '%.40s': %s", item, error_message());
    numbers[(*count)++] = number;
  }
  return *count ? OK : FAIL(INVALID, "there is no number in it");
}

Status option_parse_list(const char *text, Number **numbers, size_t *count) {
  char *copy = strdup(text);
  *numbers = calloc(strlen(text) / 2 + 1, sizeof **numbers);
  *count = 0;
  Status status = copy && *numbers ? split_list(copy, *numbers, count) : OUT_OF_MEMORY();
  free(copy);
  if (status != OK) {
    free(*numbers);
    *numbers = NULL;
  }
  return status;
}

size_t option_item_length(const char *text) {
  size_t length = 0;
  for (int depth = 0; text[length] && (depth || !strchr(",)]", text[length])); length++) {
    const char *closing =
        strchr("\"'", text[length]) ? strchr(text + length + 1, text[length]) : NULL;
    length = closing ? (size_t)(closing - text) : length;
    depth += !!strchr("([", text[length]) - !!strchr(")]", text[length]);
  }
  return length;
}

// Until it is worked out, a formula stands for 1, which every operator takes.
static Status parse_formula(const char *text, Value *value) {
  Status status = parse_number(text, &value->number);
  if (status == OK || text[option_item_length(text)] == ',' ||
      text[strspn(text, NAME_LETTERS " \t\r\n.,+-*/%^<>=!&|?:()[]")])
    return status;
  *value = (Value){.is_formula = true, .number = {true, 1, 1}};
  return OK;
}

static Status parse_word(const Option *option, const char *text, uint64_t *word) {
  int index;
  TRY(word_find(option->words, text, strlen(text), "value", &index));
  *word = (uint64_t)index;
  return OK;
}

static Status parse_words(const Option *option, const char *text, uint64_t *set) {
  static const char separators[] = ",; \t[]()\"'";
  for (size_t length; *(text += strspn(text, separators)); text += length) {
    int index;
    length = strcspn(text, separators);
    TRY(word_find(option->words, text, length, "value", &index));
    *set |= (uint64_t)1 << index;
  }
  return *set ? OK : FAIL(INVALID, "no value: give one (%s)", option->help);
}

Status option_parse(const Option *option, const char *text, Value *value) {
  *value = (Value){.is_auto = option->may_be_auto && strcasecmp(text, "auto") == 0};
  if (!*text)
    return FAIL(INVALID, "no value: give one (%s), or remove the key", option->help);
  if (value->is_auto)
    return OK;
  switch (option->kind) {
  case OPTION_COUNT:
    return parse_count(option, text, &value->count);
  case OPTION_NUMBER:
    return parse_number(text, &value->number);
  case OPTION_FORMULA:
    return parse_formula(text, value);
  case OPTION_WORD:
    return parse_word(option, text, &value->count);
  case OPTION_WORDS:
    return parse_words(option, text, &value->count);
  default:
    return OK;
  }
}
