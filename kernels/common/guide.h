// A guide table finds a sample among listed edges with one load. The line is cut into cells, most
// of which hold one edge or none, and a sample's cell names that edge. Both C and CUDA read this.
#ifndef GPUPRIM_KERNELS_COMMON_GUIDE_H
#define GPUPRIM_KERNELS_COMMON_GUIDE_H

// Edges and samples are rounded to f32 here. That keeps their order, but for ties.
typedef struct {
  float edge;       // the first in the cell, or NaN
  unsigned earlier; // the edges in earlier cells, plus CROWDED_CELL if this one has several
} GuideCell;

#define CROWDED_CELL 0x80000000U

typedef struct {
  const GuideCell *cells; // one more follows the last
  double origin;          // is subtracted from a sample of 64 bits before it is rounded
  float knee;             // cells are even for sizes below it, and logarithmic above
  float least_number;     // a real below it counts as NaN
  float least, per_span;  // of positions
  float last;             // count - 1
  unsigned count;
  unsigned ties_are_exact; // a sample that rounds to an edge is not below it
} Guide;

// The bits of an f32 are close to its logarithm. The position never falls as the value rises.
static inline float guide_position(float value, float knee) {
  const float raised = fabsf(value) + knee;
  int bits, first;
  memcpy(&bits, &raised, sizeof bits);
  memcpy(&first, &knee, sizeof first);
  return copysignf((float)(bits - first), value);
}

static inline unsigned guide_cell(const Guide *guide, float value) {
  const float share = (guide_position(value, guide->knee) - guide->least) * guide->per_span;
  // The last digits of a sum with 2^23 are a whole number.
#ifdef __cplusplus
  const float raised = fma(__saturatef(share), guide->last, 0x1p23F);
#else
  const float raised = fmaf(share < 0 ? 0 : share > 1 ? 1 : share, guide->last, 0x1p23F);
#endif
  unsigned bits;
  memcpy(&bits, &raised, sizeof bits);
  return bits - 0x4b000000;
}

#endif
