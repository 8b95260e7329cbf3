#include "host/io/generator.h"

#include "kernels/common/generate.h"

#include <math.h>
#include <stdlib.h>

uint64_t random_word(uint64_t key, uint64_t position) {
  uint64_t z = key + (position + 1) * 0x9e3779b97f4a7c15;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
  z = (z ^ z >> 27) * 0x94d049bb133111eb;
  return z ^ z >> 31;
}

static double rounded(Type type, double value) {
  return real_from_bits(type, real_to_bits(type, value));
}

// Leaves `value` as it is if the key is not set. `beyond` is 1 for the end of a range.
static Status read_integer(const Setting *setting, Type type, int beyond, Wide *value) {
  if (!setting)
    return OK;
  Number number = setting->value.number;
  Wide least = integer_least(type) + beyond, greatest = integer_greatest(type) + beyond;
  if (!number.is_whole || number.whole < least || number.whole > greatest)
    return REFUSE(setting, "for %s it must be a whole number from %s to %s", type_name(type),
                  numeral_of_whole(least).text, numeral_of_whole(greatest).text);
  *value = number.whole;
  return OK;
}

static Status constant_generator(const Config *config, Type type, Generator *generator) {
  const Setting *value = config_find(config, "input.value");
  if (!value)
    return REFUSE(config_find(config, "input.generate"),
                  "which constant? Add a value, as value = 7");
  if (type_is_real(type)) {
    double real = value->value.number.real;
    generator->base = real_to_bits(type, real);
    bool fits = isfinite(rounded(type, real)) || isnan(real) || rounded(type, real) == real;
    return !fits ? REFUSE(value, "too large for %s", type_name(type)) : OK;
  }
  Wide whole = 0;
  TRY(read_integer(value, type, 0, &whole));
  generator->base = (uint64_t)whole;
  return OK;
}

static Status integer_generator(const Setting *low, const Setting *high, Type type,
                                Generator *generator) {
  Wide from = 0, to = integer_greatest(type) + 1;
  TRY(read_integer(low, type, 0, &from));
  TRY(read_integer(high, type, 1, &to));
  if (high && to <= from)
    return REFUSE(high, "must be above low (%s), since high itself is left out",
                  numeral_of_whole(from).text);
  generator->base = (uint64_t)from;
  generator->span = (uint64_t)(to - from);
  return OK;
}

static Status real_generator(const Setting *low, const Setting *high, Type type,
                             Generator *generator) {
  double largest = real_from_bits(type, overflow_bits(type) - 1);
  const Setting *ends[] = {low, high};
  for (size_t i = 0; i < LENGTH(ends); i++)
    if (ends[i] && !(fabs(ends[i]->value.number.real) <= largest))
      return REFUSE(ends[i], "must be finite in %s, whose largest value is %s", type_name(type),
                    numeral_of_real(largest).text);
  generator->low = low ? low->value.number.real : 0;
  generator->high = high                                 ? high->value.number.real
                    : generator->mode == GENERATE_RANDOM ? 1
                                                         : largest;

  generator->least = rounded(type, generator->low);
  if (generator->least < generator->low)
    generator->least = real_next(type, generator->least, true);
  generator->greatest = rounded(type, generator->high);
  if (generator->greatest >= generator->high)
    generator->greatest = real_next(type, generator->greatest, false);
  if (generator->least > generator->greatest)
    return REFUSE(high ? high : low, "no %s value is at least low (%s) and below high (%s)",
                  type_name(type), numeral_of_real(generator->low).text,
                  numeral_of_real(generator->high).text);
  double steps = ceil(generator->high - generator->low);
  generator->span = steps < 0x1p64 ? (uint64_t)steps : 0;
  return OK;
}

static Status generator_from_config(const Config *config, Type type, Generator *generator) {
  *generator = (Generator){.mode = (int)config_count(config, "input.generate", 0),
                           .key = random_word(config_count(config, "input.seed", 0), 0)};
  if (generator->mode == GENERATE_CONSTANT)
    return constant_generator(config, type, generator);
  const Setting *low = config_find(config, "input.low"), *high = config_find(config, "input.high");
  return type_is_real(type) ? real_generator(low, high, type, generator)
                            : integer_generator(low, high, type, generator);
}

static uint64_t element_bits(const Generator *generator, Type type, uint64_t position) {
  if (generator->mode == GENERATE_CONSTANT)
    return generator->base;
  uint64_t step;
  double value;
  if (generator->mode == GENERATE_RANDOM) {
    uint64_t word = random_word(generator->key, position);
    double share = (double)(word >> 11) * 0x1p-53;
    step = generator->span ? (uint64_t)((unsigned __int128)word * generator->span >> 64) : word;
    value = generator->low * (1 - share) + generator->high * share;
  } else {
    step = generator->span ? position % generator->span : position;
    value = generator->low + (double)step;
  }
  if (!type_is_real(type))
    return generator->base + step;
  return real_to_bits(type, value < generator->least ? generator->least
                                                     : MIN(value, generator->greatest));
}

// The same values as kernels/generate.cu.
static Status generate(const Part *part, Cursor *cursor, Sink *sink) {
  (void)cursor;
  const Generator generator = *(const Generator *)part->details;
  Type type = part->type;
  for (uint64_t position = sink->skip / type_size(type); sink->wanted;) {
    size_t size;
    TRY(sink_reserve(sink, &size));
    char *elements = sink->next;
    for (size_t i = 0; i < size / type_size(type); i++)
      set_bits_at(type, elements, i, element_bits(&generator, type, position++));
    sink_advance(sink, size);
  }
  return OK;
}

Status generator_open(PartList *parts, const Config *config, Type type, uint64_t count) {
  Generator *generator = calloc(1, sizeof *generator);
  if (!generator)
    return OUT_OF_MEMORY();
  TRY(part_add(parts, (Part){NULL, generate, true, type, count, .details = generator}));
  return generator_from_config(config, type, generator);
}
