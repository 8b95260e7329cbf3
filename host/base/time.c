#include "host/base/time.h"

#include "host/base/names.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#define SECOND INT64_C(1000000000)

enum { LONGEST_SHOWN = 40 };

typedef struct {
  const char *at, *end;
  bool is_basic; // ISO 8601's form without marks, as 20260301T143000Z
} Reading;

static inline bool takes(Reading *text, char letter) {
  bool is_there = text->at < text->end && *text->at == letter;
  text->at += is_there;
  return is_there;
}

// In the basic form, the next number simply follows.
static inline bool takes_mark(Reading *text, char mark) {
  return text->is_basic || takes(text, mark);
}

static inline bool sees_digit(const Reading *text) {
  return text->at < text->end && (unsigned)(*text->at - '0') <= 9;
}

static inline bool takes_number(Reading *text, int digits, int most, int *number) {
  for (*number = 0; digits && sees_digit(text); digits--)
    *number = 10 * *number + (*text->at++ - '0');
  return !digits && *number <= most;
}

// Spreadsheets leave out the leading zero of a month, a day or an hour.
static inline bool takes_short_number(Reading *text, int most, int *number) {
  if (!takes_number(text, 1, 9, number))
    return false;
  if (sees_digit(text))
    *number = 10 * *number + (*text->at++ - '0');
  return *number <= most;
}

static bool takes_date(Reading *text, int64_t *days) {
  static const short before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
  int year, month, day;
  if (!takes_number(text, 4, 9999, &year))
    return false;
  char mark = text->at < text->end && *text->at == '/' ? '/' : '-';
  if (!takes_mark(text, mark) || !takes_short_number(text, 12, &month) || !takes_mark(text, mark) ||
      !takes_short_number(text, 31, &day) || !month || !day)
    return false;
  bool is_leap = year % 4 == 0 && (year % 100 || year % 400 == 0);
  int past = year - 1, leap_days = past / 4 - past / 100 + past / 400 - 477; // 477 are before 1970
  *days = 365 * (year - 1970) + leap_days + before[month - 1] + (is_leap && month > 2) + day - 1;
  return day <= before[month] - before[month - 1] + (is_leap && month == 2);
}

// Digits past the ninth of a second are dropped. A leap second counts as the one after it.
static bool takes_clock(Reading *text, int64_t *nanoseconds) {
  int hour, minute, second = 0;
  if (!takes_short_number(text, 24, &hour) || !takes_mark(text, ':') ||
      !takes_number(text, 2, 59, &minute) ||
      ((text->is_basic ? sees_digit(text) : takes(text, ':')) &&
       !takes_number(text, 2, 60, &second)))
    return false;
  *nanoseconds = ((hour * 60 + minute) * 60 + second) * SECOND;
  if (takes(text, '.') || takes(text, ',')) {
    if (!sees_digit(text))
      return false;
    for (unsigned unit = SECOND / 10; sees_digit(text); unit /= 10)
      *nanoseconds += (int64_t)unit * (*text->at++ - '0');
  }
  return hour < 24 || *nanoseconds == SECOND * 24 * 3600;
}

static bool takes_zone(Reading *text, int *seconds) {
  takes(text, ' ');
  if (text->end - text->at == 3 && memcmp(text->at, "UTC", 3) == 0)
    text->at += 3;
  int sign = takes(text, '+') ? 1 : takes(text, '-') ? -1 : 0, hours, minutes = 0;
  if (!sign) {
    text->at += text->at < text->end && (*text->at | ' ') == 'z';
    return true;
  }
  if (!takes_number(text, 2, 23, &hours) ||
      ((takes(text, ':') || sees_digit(text)) && !takes_number(text, 2, 59, &minutes)))
    return false;
  *seconds = sign * (hours * 60 + minutes) * 60;
  return true;
}

// Without a time of day, it could as well be a number.
static bool is_basic(const char *text, size_t length) {
  Reading reading = {text, .end = text + length};
  return length > 8 && text[8] == 'T' && takes_number(&reading, 8, 99999999, &(int){0});
}

static bool parse_wide(const char *text, size_t length, Wide *time) {
  Reading reading = {text, text + length, is_basic(text, length)};
  int64_t days, of_day = 0;
  int ahead = 0;
  if (!takes_date(&reading, &days))
    return false;
  if ((takes(&reading, 'T') || takes(&reading, ' ') || takes(&reading, 't')) &&
      !(takes_clock(&reading, &of_day) && takes_zone(&reading, &ahead)))
    return false;
  *time = (Wide)(days * 24 * 3600 - ahead) * SECOND + of_day;
  return reading.at == reading.end;
}

bool time_parse(const char *text, size_t length, int64_t *time) {
  Wide wide;
  return parse_wide(text, length, &wide) && (*time = (int64_t)wide) == wide;
}

// Three numbers with the same mark between them, of which the first or the last may be a year.
// Gives the digits of the first, or 0.
static size_t date_lead(const char *text, size_t length) {
  Reading reading = {text, .end = text + length};
  size_t digits[3] = {0};
  char mark = 0;
  for (int i = 0; i < 3; i++) {
    for (; sees_digit(&reading); reading.at++)
      digits[i]++;
    mark = !i && reading.at < reading.end && strchr("/.-", *reading.at) ? *reading.at : mark;
    if (!digits[i] || (i < 2 && !(mark && takes(&reading, mark))))
      return 0;
  }
  bool has_year = (digits[0] == 4 && digits[2] <= 2 && mark != '.') ||
                  (digits[0] <= 2 && (digits[2] == 4 || (digits[2] == 2 && mark == '/')));
  bool ends = reading.at == reading.end || strchr("Tt ,", *reading.at);
  return has_year && digits[1] <= 2 && ends ? *digits : 0;
}

bool time_is_meant(const char *text, size_t length) {
  return date_lead(text, length) ||
         (is_basic(text, length) && time_parse(text, length, &(int64_t){0}));
}

Status time_read(const char *text, size_t length, int64_t *time) {
  if (time_parse(text, length, time))
    return OK;
  size_t lead = date_lead(text, length);
  return FAIL(INVALID, "'%.*s' %s", (int)MIN(length, LONGEST_SHOWN), text,
              parse_wide(text, length, &(Wide){0})
                  ? "is outside the years 1678 to 2261, which nanoseconds can count"
              : lead && lead < 4
                  ? "is ambiguous, since the day or the month may come first: write times as in "
                    "ISO 8601, like 2026-03-01 14:30:00"
                  : "is not a time like 2026-03-01, 2026-03-01 14:30 or 2026-03-01T14:30:00+01:00");
}

Numeral numeral_of_time(int64_t time) {
  int64_t part = (time % SECOND + SECOND) % SECOND;
  time_t seconds = time / SECOND - (time % SECOND < 0);
  struct tm utc;
  Numeral numeral;
  size_t used = strftime(numeral.text, sizeof numeral.text, "%FT%T", gmtime_r(&seconds, &utc));
  int digits = 9;
  for (; digits && part % 1000 == 0; part /= 1000)
    digits -= 3;
  snprintf(numeral.text + used, sizeof numeral.text - used, "%s%.*dZ", digits ? "." : "", digits,
           (int)part);
  return numeral;
}

Status duration_read(const char *text, int64_t *duration) {
  static const struct {
    const char *words;
    int64_t length;
  } units[] = {{"ns", 1},
               {"us", 1000},
               {"ms", 1000000},
               {"s|sec|second|seconds", SECOND},
               {"min|minute|minutes", SECOND * 60},
               {"h|hour|hours", SECOND * 3600},
               {"d|day|days", SECOND * 3600 * 24}};
  size_t digits = strspn(text, "0123456789.");
  const char *unit = text + digits + strspn(text + digits, " ");
  Number count = {true, 1, 1};
  for (size_t i = 0; i < LENGTH(units); i++) {
    if (!name_is_among(unit, strlen(unit), units[i].words) ||
        (digits && !number_parse(text, digits, &count)))
      continue;
    long double length = roundl((long double)count.real * units[i].length);
    if (length >= 1 && length < 0x1p62) {
      *duration = (int64_t)length;
      return OK;
    }
  }
  return FAIL(INVALID, "give a length of time in ms, s, min, h or d, as in 15min");
}
