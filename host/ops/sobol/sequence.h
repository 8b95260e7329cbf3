// A scrambled Sobol sequence: its options, its table for the kernels, and its points on the CPU.
#ifndef GPUPRIM_HOST_OPS_SOBOL_SEQUENCE_H
#define GPUPRIM_HOST_OPS_SOBOL_SEQUENCE_H

#include "host/engine/job.h"
#include "host/ops/sobol/directions.h"
#include "kernels/common/sobol.h"

extern const char *const scramble_words[], *const distribution_words[];

#define SEQUENCE_OPTIONS(most_dimensions, scramble_default)                                        \
  {"dimensions", OPTION_COUNT, "coordinates of a point", .least = 1, .most = (most_dimensions)},   \
      {"scramble", OPTION_WORD, "none, shift, lms or owen; default " scramble_default,             \
       .words = scramble_words},                                                                   \
      {"seed",                                                                                     \
       OPTION_COUNT,                                                                               \
       .help = "of the scramble; default 0",                                                       \
       .change = CHANGES_STATE,                                                                    \
       .is_incidental = true,                                                                      \
       .is_seed = true},                                                                           \
  {                                                                                                \
    "distribution", OPTION_WORD, "uniform, normal or brownian", .words = distribution_words        \
  }

typedef struct {
  unsigned dimensions, bits, replicates;
  int scramble, distribution;
  uint64_t seed;
  Type type;
  uint64_t *rows; // for each replicate and dimension: the directions, then the EXTRA_ROWS
} Sequence;

// Reads the SEQUENCE_OPTIONS of the job's primitive. The other members, and the default scramble,
// are set.
Status sequence_configure(Sequence *sequence, Job *job);
// Works out its rows, and gives the job its macros and the size of its table.
Status sequence_prepare(Sequence *sequence, Job *job);
void sequence_write_table(const Sequence *sequence, void *table);
void sequence_free(Sequence *sequence);

// Gives the points of one replicate, fastest in order.
typedef struct {
  const Sequence *sequence;
  unsigned replicate;
  uint64_t code; // the Gray code that `words` are at
  uint64_t *words;
  Lane *values; // the point's coordinates
} Walk;

// Close it even if this fails.
Status walk_open(Walk *walk, const Sequence *sequence, unsigned replicate);
void walk_to(Walk *walk, uint64_t point);
void walk_close(Walk *walk);

#endif
