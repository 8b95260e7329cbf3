#include "host/base/number.h"
#include "host/base/decimal.h"

#include <ctype.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { LONGEST_NUMBER = 400 };

// glibc hands out its static C locale here, so there is nothing to fail or to free.
static locale_t plain_locale(void) { return newlocale(LC_ALL_MASK, "C", (locale_t)0); }

static bool is_digit(char c) { return isdigit((unsigned char)c); }

// `scale` is a power of two, so the real value stays correctly rounded.
static bool parse_decimal(const char *text, const char *end, Wide scale, Number *number) {
  char *stop;
  *number = (Number){.is_whole = true, .real = strtod_l(text, &stop, plain_locale())};
  if (stop != end || !(is_digit(*text) || *text == '.'))
    return false;
  number->real *= (double)scale;
  long exponent = 0;
  bool in_fraction = false, overflow = false;
  for (; text < end && (is_digit(*text) || *text == '.'); text++) {
    if (*text != '.') {
      overflow |= __builtin_mul_overflow(number->whole, 10, &number->whole) ||
                  __builtin_add_overflow(number->whole, *text - '0', &number->whole);
      exponent -= in_fraction;
    }
    in_fraction |= *text == '.';
  }
  if (text < end && tolower((unsigned char)*text) != 'e')
    return false;
  overflow |= text < end && __builtin_add_overflow(exponent, strtol(text + 1, NULL, 10), &exponent);
  overflow |= __builtin_mul_overflow(number->whole, scale, &number->whole);
  for (; !overflow && number->whole && exponent > 0; exponent--)
    overflow = __builtin_mul_overflow(number->whole, 10, &number->whole);
  for (; !overflow && number->whole && exponent < 0 && number->whole % 10 == 0; exponent++)
    number->whole /= 10;
  number->is_whole = !overflow && (exponent >= 0 || number->whole == 0);
  return true;
}

static bool parse_hexadecimal(const char *digits, Number *number) {
  while (digits[0] == '0' && digits[1])
    digits++;
  size_t length = strlen(digits);
  if (!length || length > 16 || strspn(digits, "0123456789abcdefABCDEF") != length)
    return false;
  uint64_t value = strtoull(digits, NULL, 16);
  *number = (Number){true, value, (double)value};
  return true;
}

static bool parse_power(const char *text, const char *mark, Number *number) {
  const char *exponent_text = mark + (*mark == '^' ? 1 : 2);
  bool negative = *exponent_text == '-';
  Number base, exponent;
  if (!parse_decimal(text, mark, 1, &base) ||
      !parse_decimal(exponent_text + negative, mark + strlen(mark), 1, &exponent))
    return false;
  *number =
      (Number){.is_whole = base.is_whole && exponent.is_whole && !negative && exponent.whole < 128,
               .whole = 1,
               .real = pow(base.real, negative ? -exponent.real : exponent.real)};
  for (int i = 0; number->is_whole && i < exponent.whole; i++)
    number->is_whole = !__builtin_mul_overflow(number->whole, base.whole, &number->whole);
  if (number->is_whole)
    number->real = (double)number->whole;
  return true;
}

static bool parse_unsigned(const char *text, Number *number) {
  if (!strcasecmp(text, "inf") || !strcasecmp(text, "infinity") || !strcasecmp(text, "nan")) {
    *number = (Number){.real = strtod_l(text, NULL, plain_locale())};
    return true;
  }
  if (!strncasecmp(text, "0x", 2))
    return parse_hexadecimal(text + 2, number);
  const char *mark = strchr(text, '^') ? strchr(text, '^') : strstr(text, "**");
  if (mark)
    return parse_power(text, mark, number);

  static const char units[] = "kKmMgGtT";
  const char *unit = text + strcspn(text, units);
  if (*unit && unit[1] && strcasecmp(unit + 1, "B") != 0 && strcasecmp(unit + 1, "iB") != 0)
    return false;
  int shift = *unit ? 10 * (int)((strchr(units, *unit) - units) / 2 + 1) : 0;
  return parse_decimal(text, unit, (Wide)1 << shift, number);
}

bool number_parse(const char *text, size_t length, Number *number) {
  // Drop underscores between digits, and blanks anywhere else: "1 2" is no number.
  char packed[LONGEST_NUMBER + 1] = "";
  size_t size = 0;
  for (size_t i = 0; i < length; i++) {
    bool joins = size && is_digit(packed[size - 1]) && i + 1 < length && is_digit(text[i + 1]);
    if (joins ? text[i] == '_' : isblank((unsigned char)text[i]))
      continue;
    if (size == LONGEST_NUMBER)
      return false;
    packed[size++] = text[i];
  }
  bool negative = *packed == '-';
  if (!parse_unsigned(packed + (negative || *packed == '+'), number))
    return false;
  if (negative)
    *number = (Number){number->is_whole, number->is_whole ? -number->whole : 0, -number->real};
  return true;
}

bool number_parse_remainder(const char *text, uint64_t divisor, uint64_t *remainder) {
  static const char digits[] = "0123456789abcdef";
  unsigned base = strncasecmp(text, "0x", 2) ? 10 : 16;
  const char *first = text + (base == 16 ? 2 : 0), *at = first;
  unsigned __int128 value = 0;
  for (const char *digit; (digit = memchr(digits, tolower((unsigned char)*at), base));
       at += 1 + (at[1] == '_'))
    value = (value * base + (unsigned)(digit - digits)) % divisor;
  size_t mark = *at == '^' ? 1 : strncmp(at, "**", 2) ? 0 : 2;
  Number exponent = {true, 1, 1};
  if (at == first || (*at && !(mark && number_parse(at + mark, strlen(at + mark), &exponent))) ||
      !exponent.is_whole || exponent.whole < 0)
    return false;
  for (*remainder = 1; exponent.whole; exponent.whole /= 2, value = value * value % divisor)
    *remainder = exponent.whole % 2 ? (uint64_t)(*remainder * value % divisor) : *remainder;
  return true;
}

bool real_parse(const char *text, double *value) {
  char *end;
  *value = strtod_l(text, &end, plain_locale());
  return end != text && !*end;
}

Numeral numeral_of_whole(Wide value) {
  Numeral numeral;
  unsigned __int128 size = value < 0 ? -(unsigned __int128)value : (unsigned __int128)value;
  const uint64_t ten_to_19 = 10000000000000000000ULL;
  unsigned long long high = (uint64_t)(size / ten_to_19), low = (uint64_t)(size % ten_to_19);
  snprintf(numeral.text, sizeof numeral.text, "%s%.0llu%0*llu", value < 0 ? "-" : "", high,
           high ? 19 : 1, low);
  return numeral;
}

Numeral numeral_rounded(double value, int digits) {
  Numeral numeral;
  locale_t before = uselocale(plain_locale());
  snprintf(numeral.text, sizeof numeral.text, "%.*g", digits, value);
  uselocale(before);
  return numeral;
}

// What the loop below would print, for a size from 0.0001 up to 10^14, where %g uses no exponent.
static Numeral fixed_numeral(double value) {
  double size = fabs(value);
  int places = 18; // for 15 digits
  while (size >= decimal_to_real(1, 15 - places))
    places--;
  uint64_t digits = decimal_round(size, places);
  for (int more = 0; more < 2 && decimal_to_real(digits, -places) != size; more++)
    digits = decimal_round(size, ++places);
  for (; places > 1 && digits % 10 == 0; places--)
    digits /= 10;
  char text[sizeof(Numeral)], *at = text + sizeof text;
  for (; digits || places >= 0; digits /= 10) {
    *--at = (char)('0' + digits % 10);
    if (--places == 0)
      *--at = '.';
  }
  Numeral numeral = {"-"};
  memcpy(numeral.text + (value < 0), at, (size_t)(text + sizeof text - at));
  return numeral;
}

Numeral numeral_of_real(double value) {
  Numeral numeral;
  if (isnan(value))
    return (Numeral){"nan"};
  if (fabs(value) >= 1e-4 && fabs(value) < 1e14)
    return fixed_numeral(value);
  locale_t before = uselocale(plain_locale());
  int length = 0;
  for (int digits = 15; digits <= 17; digits++) {
    length = snprintf(numeral.text, sizeof numeral.text, "%.*g", digits, value);
    if (strtod(numeral.text, NULL) == value)
      break;
  }
  uselocale(before);
  if (!strpbrk(numeral.text, ".ei"))
    memcpy(numeral.text + length, ".0", sizeof ".0");
  return numeral;
}
