// [select]: where the matches are, and what they are.
#ifndef GPUPRIM_HOST_OPS_SELECT_SELECT_H
#define GPUPRIM_HOST_OPS_SELECT_SELECT_H

#include "host/engine/op.h"

typedef struct {
  Loader loader;
  bool keeps_positions, keeps_values; // its arrays are those, in that order
  bool keeps_elements;                // the values are those of x, in its own type
  Type type;                          // of the values
} Select;

static inline void *select_positions(const Select *select, const Batch *batch) {
  return select->keeps_positions ? batch->outs[0] : NULL;
}

static inline void *select_values(const Select *select, const Batch *batch) {
  return select->keeps_values ? batch->outs[select->keeps_positions] : NULL;
}

// 0 if the batch has no place for rows.
static inline uint64_t select_limit(const Job *job, const Batch *batch) {
  return batch->outs[0] || batch->outs[1] ? job->arrays.limit : 0;
}

Status select_specialise(const Job *job, Launcher *launcher);
Status select_launch(const Job *job, Launcher *launcher, Batch batch, CUstream stream);
Status select_reference(const Job *job, const Batch *batch, void *state, uint64_t begin,
                        uint64_t end);

#endif
