// A guide table finds a sample among listed edges without a search. The line is cut into cells,
// most of which hold no edge, and hardly any two. Both C and CUDA read this.
#ifndef GPUPRIM_KERNELS_COMMON_GUIDE_H
#define GPUPRIM_KERNELS_COMMON_GUIDE_H

// A cell is GUIDE_STEP times the edges in earlier cells, plus one of these flags or none. It has 32
// bits, or 16 if there are few bins.
enum { HAS_MORE_EDGES = 1, HAS_ONE_EDGE = 2, GUIDE_STEP = 4, MOST_BINS_OF_NARROW_GUIDE = 14000 };
// So many NaNs follow the edges, at least, so that a kernel can look ahead.
enum { SPARE_EDGES = 2 };

// Edges and samples are rounded to f32 here. That keeps their order, but for ties.
typedef struct {
  const float *edges;      // the cells follow them, and one more follows the last
  double origin;           // is subtracted from a sample of 64 bits before it is rounded
  float knee;              // cells are even for sizes below it, and logarithmic above
  float per_span, offset;  // turn a position into a share of the line
  unsigned last;           // the number of the last cell; 0 if there is no guide
  unsigned ties_are_exact; // a sample that rounds to an edge is not below it
  // Always 0, below which a logarithm is NaN. It must not be a constant: ptxas 12 and 13 take
  // fabsf(x) >= 0 for true even if x is NaN.
  float least_argument;
} Guide;

// More edges than shared memory holds are also cut into parts. Each has this before its table.
enum { BINS_OF_PART = 4096 };
typedef struct {
  Guide guide;
  double top; // as Rule.top
} PartGuide;

// The last part overlaps the one before it, so that all are as long.
static inline unsigned first_bin_of_part(unsigned part, unsigned bins) {
  return (part + 1) * BINS_OF_PART < bins ? part * BINS_OF_PART : bins - BINS_OF_PART;
}

// Both halves of a table are whole vectors of 16 bytes.
static inline unsigned guide_edge_bytes(unsigned bins) {
  return ((bins + SPARE_EDGES) / 4 + 1) * 16;
}
static inline unsigned guide_bytes(const Guide *guide, unsigned bins) {
  return guide_edge_bytes(bins) +
         ((guide->last + 1) / (bins <= MOST_BINS_OF_NARROW_GUIDE ? 8 : 4) + 1) * 16;
}

// The bits of an f32 are close to its logarithm. The position never falls as the value rises.
static inline float guide_position(float value, float knee) {
  const float raised = fabsf(value) + knee;
  int bits, first;
  memcpy(&bits, &raised, sizeof bits);
  memcpy(&first, &knee, sizeof first);
  return copysignf((float)(bits - first), value);
}

static inline unsigned guide_cell(const Guide *guide, float value) {
  const float share = fmaf(guide_position(value, guide->knee), guide->per_span, guide->offset);
  unsigned bits;
#ifdef __cplusplus
  // The bits of a subnormal number are a whole number, and on a GPU it costs no more than another.
  float last;
  memcpy(&last, &guide->last, sizeof last);
  const float cell = __saturatef(share) * last;
  memcpy(&bits, &cell, sizeof bits);
  return bits;
#else
  // So are the last digits of a sum with 2^23, which round alike.
  const float raised = fmaf(share < 0 ? 0 : share > 1 ? 1 : share, (float)guide->last, 0x1p23F);
  memcpy(&bits, &raised, sizeof bits);
  return bits - 0x4b000000;
#endif
}

#endif
