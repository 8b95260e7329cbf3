// The sums of an integral on the CPU.
#include "host/base/exact_sum.h"
#include "host/engine/team.h"
#include "host/ops/integrate/integrate.h"

#include <stdlib.h>

enum { MOST_BLOCK_POINTS = 256, MOST_BLOCK_COORDINATES = 1 << 15 };

// So many points are evaluated at once.
static size_t block_points(const Sequence *sequence) {
  return MIN(MOST_BLOCK_COORDINATES / sequence->dimensions, MOST_BLOCK_POINTS);
}

static Lane in_box(Lane unit, Side side, Type type) {
  return (Lane){.real = type == F32 ? (float)side.lower + (float)side.width * (float)unit.real
                                    : side.lower + side.width * unit.real};
}

// `lanes` has room for a block of each coordinate and each integrand, and `adders` one for each
// integrand.
static void sum_points(const Integral *integral, Walk *walk, Share points, Lane *lanes,
                       ExactAdder *adders, Replicate *state) {
  const Sequence *sequence = walk->sequence;
  const Side *sides = integral->box.sides;
  size_t dimensions = sequence->dimensions, width = block_points(sequence);
  const Lane *coordinates[MOST_INTEGRAL_DIMENSIONS];
  Lane *values[MOST_INTEGRANDS];
  for (size_t i = 0; i < dimensions; i++)
    coordinates[i] = lanes + i * width;
  for (size_t k = 0; k < integral->count; k++)
    values[k] = lanes + (dimensions + k) * width;
  for (uint64_t done = 0; done < points.count; done += width) {
    size_t count = MIN(width, points.count - done);
    for (size_t point = 0; point < count; point++) {
      walk_to(walk, points.first + done + point);
      for (size_t i = 0; i < dimensions; i++)
        lanes[i * width + point] =
            sides ? in_box(walk->values[i], sides[i], sequence->type) : walk->values[i];
    }
    expression_evaluate_steps(&integral->f, coordinates, count, integral->steps, integral->count,
                              values);
    for (size_t k = 0; k < integral->count; k++) {
      exact_adder_add(&adders[k], values[k], count);
      for (size_t point = 0; point < count; point++)
        state[k * sequence->replicates].magnitude += fabs(values[k][point].real);
    }
  }
  for (size_t k = 0; k < integral->count; k++)
    exact_adder_drain(&adders[k], &state[k * sequence->replicates].sum);
}

Status integral_reference(const Job *job, const Batch *batch, void *state, uint64_t begin,
                          uint64_t end) {
  const Integral *integral = job->options;
  const Sequence *sequence = &integral->sequence;
  Lane *lanes =
      malloc(block_points(sequence) * (sequence->dimensions + integral->count) * sizeof *lanes);
  ExactAdder *adders = calloc(integral->count, sizeof *adders);
  Status status = lanes && adders ? OK : OUT_OF_MEMORY();
  for (unsigned i = 0; status == OK && i < sequence->replicates; i++) {
    Walk walk;
    if ((status = walk_open(&walk, sequence, i)) == OK)
      sum_points(integral, &walk, (Share){batch->first + begin, end - begin}, lanes, adders,
                 (Replicate *)state + i);
    walk_close(&walk);
  }
  free(lanes);
  free(adders);
  return status;
}

void integral_merge(const Job *job, void *state, const void *other) {
  for (size_t i = 0; i < job->state_bytes / sizeof(Replicate); i++) {
    exact_merge(&((Replicate *)state)[i].sum, &((const Replicate *)other)[i].sum);
    ((Replicate *)state)[i].magnitude += ((const Replicate *)other)[i].magnitude;
  }
}
