#include "host/ops/sobol/sequence.h"

#include "host/engine/op.h"
#include "host/io/generator.h"

#include <math.h>
#include <stdlib.h>

const char *const scramble_words[] = {"none|no|off|false", "shift", "lms", "owen", NULL};
const char *const distribution_words[] = {"uniform", "normal|gaussian", "brownian", NULL};

Status sequence_configure(Sequence *sequence, Job *job) {
  const Config *config = job->config;
  const Setting *dimensions = config_find_op_key(config, "dimensions"),
                *scramble = config_find_op_key(config, "scramble"),
                *seed = config_find_op_key(config, "seed"),
                *distribution = config_find_op_key(config, "distribution");
  if (!dimensions)
    return REFUSE_SECTION(config, job->op->section.name,
                          "how many dimensions? Add a line such as dimensions = 8");
  sequence->dimensions = (unsigned)dimensions->value.count;
  sequence->scramble = scramble ? (int)scramble->value.count : sequence->scramble;
  sequence->seed = seed ? seed->value.count : 0;
  sequence->distribution = distribution ? (int)distribution->value.count : UNIFORM_POINTS;
  if (sequence->scramble == SCRAMBLE_NONE)
    setting_warn_if_set(seed, &job->warnings, "scramble is none");
  return OK;
}

static uint64_t *rows_of(const Sequence *sequence, size_t replicate, size_t dimension) {
  return sequence->rows +
         (replicate * sequence->dimensions + dimension) * (sequence->bits + EXTRA_ROWS);
}

// Each bit of a direction adds its own column of a random lower triangular matrix.
static void multiply(uint64_t *directions, unsigned bits, uint64_t key) {
  uint64_t columns[64];
  for (unsigned bit = 0; bit < bits; bit++)
    columns[bit] = (random_word(key, EXTRA_ROWS + bit) | (uint64_t)1 << 63) >> (63 - bit);
  for (unsigned i = 0; i < bits; i++) {
    uint64_t product = 0;
    for (uint64_t rest = directions[i]; rest; rest &= rest - 1)
      product ^= columns[__builtin_ctzll(rest)];
    directions[i] = product;
  }
}

static size_t row_words(const Sequence *sequence) {
  return (size_t)(sequence->dimensions + 3) / 4 * 4;
}

Status sequence_prepare(Sequence *sequence, Job *job) {
  code_define(&job->code, "BITS", "%u", sequence->bits);
  code_define(&job->code, "DIMENSIONS", "%u", sequence->dimensions);
  code_define(&job->code, "SCRAMBLE", "%d", sequence->scramble);
  code_define(&job->code, "DISTRIBUTION", "%d", sequence->distribution);
  job->table_bytes = row_words(sequence) * sequence->replicates * (sequence->bits + EXTRA_ROWS) *
                     sequence->bits / 8;
  unsigned bits = sequence->bits, unused = 64 - bits;
  sequence->rows = calloc((size_t)sequence->replicates * sequence->dimensions,
                          (bits + EXTRA_ROWS) * sizeof(uint64_t));
  if (!sequence->rows)
    return OUT_OF_MEMORY();
  DirectionReader reader = {0};
  for (unsigned dimension = 0; dimension < sequence->dimensions; dimension++) {
    uint64_t directions[64];
    directions_next(&reader, directions);
    for (unsigned replicate = 0; replicate < sequence->replicates; replicate++) {
      uint64_t *rows = rows_of(sequence, replicate, dimension);
      uint64_t key = random_word(random_word(random_word(sequence->seed, 0), replicate), dimension);
      for (unsigned bit = 0; bit < bits; bit++)
        rows[bit] = directions[bit] >> unused;
      for (unsigned extra = 0; sequence->scramble != SCRAMBLE_NONE && extra < EXTRA_ROWS; extra++)
        rows[bits + extra] = random_word(key, extra) >> unused;
      if (sequence->scramble == SCRAMBLE_LMS)
        multiply(rows, bits, key);
    }
  }
  return OK;
}

void sequence_free(Sequence *sequence) { free(sequence->rows); }

static uint64_t reversed(uint64_t word, unsigned bits) {
  word = __builtin_bswap64(word);
  word = (word & 0x0f0f0f0f0f0f0f0f) << 4 | (word >> 4 & 0x0f0f0f0f0f0f0f0f);
  word = (word & 0x3333333333333333) << 2 | (word >> 2 & 0x3333333333333333);
  word = (word & 0x5555555555555555) << 1 | (word >> 1 & 0x5555555555555555);
  return word >> (64 - bits);
}

// The time that the Brownian bridge sets after `time`: it starts with the last, and goes on with
// the odd multiples of ever smaller powers of two.
static unsigned next_time(unsigned time, unsigned last) {
  if (time == last)
    return last > 1 ? 1U << (31 - __builtin_clz(last - 1)) : 0;
  unsigned stride = time & -time;
  return time + 2 * stride < last ? time + 2 * stride : stride / 2;
}

void sequence_write_table(const Sequence *sequence, void *table) {
  size_t rows = sequence->bits + EXTRA_ROWS;
  Type word = sequence->bits == 32 ? U32 : U64;
  unsigned time = sequence->dimensions;
  for (unsigned dimension = 0; dimension < sequence->dimensions; dimension++) {
    size_t column = sequence->distribution == BROWNIAN_POINTS ? time - 1 : dimension;
    for (size_t i = 0; i < sequence->replicates * rows; i++) {
      uint64_t value = rows_of(sequence, i / rows, dimension)[i % rows];
      bool reverse = sequence->scramble == SCRAMBLE_OWEN && i % rows <= sequence->bits + ROW_SHIFT;
      set_bits_at(word, table, i * row_words(sequence) + column,
                  reverse ? reversed(value, sequence->bits) : value);
    }
    time = next_time(time, sequence->dimensions);
  }
}

static uint64_t owen_scrambled(uint64_t word, const uint64_t *extras, unsigned bits) {
  uint64_t x = reversed(word, bits), key = extras[ROW_KEY], second_key = extras[ROW_SECOND_KEY];
  x ^= x * OWEN_MIX_1;
  x = x * (key | 1) + second_key;
  x ^= x * OWEN_MIX_2;
  x = x * (second_key >> bits / 2 | 1) + (key >> 1);
  x ^= x * OWEN_MIX_3;
  return reversed(x, bits);
}

// The z >= 0 whose upper tail is p, by Halley's method on the tail's logarithm.
static double normal_size(double p) {
  double log_p = log(p), t = -2 * log_p;
  double z = p > 0.1 ? 2.7 * (0.5 - p) : sqrt(t - log(2 * M_PI * t) + 0.7 / sqrt(t));
  for (double step = 1; fabs(step) > 1e-5;) {
    double tail = erfc(z / M_SQRT2) / 2, hazard = exp(-z * z / 2) / sqrt(2 * M_PI) / tail;
    double newton = log(tail / p) / hazard;
    z += step = newton / (1 + newton * (hazard - z) / 2);
  }
  return z;
}

static Lane value_of_word(const Sequence *sequence, uint64_t word) {
  unsigned bits = sequence->bits;
  uint64_t last = UINT64_MAX >> (64 - bits);
  if (sequence->distribution != UNIFORM_POINTS) {
    double size = normal_size(ldexp((double)MIN(word, last - word) + 0.5, -(int)bits));
    return (Lane){.real = word > last / 2 ? size : -size};
  }
  unsigned kept = MIN(bits, sequence->type == F32   ? 24
                            : sequence->type == F64 ? 53
                                                    : 8 * type_size(sequence->type));
  word >>= bits - kept;
  return type_is_real(sequence->type) ? (Lane){.real = (double)word / (double)((uint64_t)1 << kept)}
                                      : (Lane){.bits = word};
}

// Given the path at the nearest times already set, its value at `time` is normal.
static double bridged(const Lane *path, unsigned time, unsigned last, double normal) {
  if (time == last)
    return normal;
  unsigned left = time & (time - 1), right = MIN(2 * time - left, last);
  double before = time - left, after = right - time;
  double mean =
      (after * (left ? path[left - 1].real : 0) + before * path[right - 1].real) / (before + after);
  return mean + sqrt(before * after / (before + after) / last) * normal;
}

Status walk_open(Walk *walk, const Sequence *sequence, unsigned replicate) {
  *walk = (Walk){sequence, replicate, 0, calloc(sequence->dimensions, sizeof(uint64_t)),
                 calloc(sequence->dimensions, sizeof(Lane))};
  return walk->words && walk->values ? OK : OUT_OF_MEMORY();
}

void walk_close(Walk *walk) {
  free(walk->words);
  free(walk->values);
}

void walk_to(Walk *walk, uint64_t point) {
  const Sequence *sequence = walk->sequence;
  unsigned last = sequence->dimensions, time = last;
  uint64_t changed = walk->code ^ point ^ point >> 1;
  walk->code ^= changed;
  for (unsigned i = 0; i < last; i++) {
    const uint64_t *rows = rows_of(sequence, walk->replicate, i), *extras = rows + sequence->bits;
    for (uint64_t rest = changed; rest; rest &= rest - 1)
      walk->words[i] ^= rows[__builtin_ctzll(rest)];
    uint64_t word = walk->words[i] ^ extras[ROW_SHIFT];
    Lane value = value_of_word(sequence, sequence->scramble == SCRAMBLE_OWEN
                                             ? owen_scrambled(word, extras, sequence->bits)
                                             : word);
    if (sequence->distribution != BROWNIAN_POINTS) {
      walk->values[i] = value;
      continue;
    }
    walk->values[time - 1].real = bridged(walk->values, time, last, value.real);
    time = next_time(time, last);
  }
  for (unsigned i = 0; sequence->type == F32 && i < last; i++)
    walk->values[i].real = (float)walk->values[i].real;
}
