// Which elements a sample has. Both C and CUDA read this.
#ifndef GPUPRIM_KERNELS_COMMON_SAMPLE_H
#define GPUPRIM_KERNELS_COMMON_SAMPLE_H

enum { USUAL_SAMPLE = 1 << 18 };

// How many standard deviations a sample is allowed to be off. About one in 150,000 is off by more,
// which costs further passes.
#define SAMPLE_MARGIN 4.5

// One from each run of `stride` elements, at a place that no period of the data can follow.
static inline unsigned long long sample_position(unsigned number, unsigned stride) {
  unsigned long long mixed = (number + 1ULL) * 0x9e3779b97f4a7c15ULL;
  mixed = (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93ULL;
  return (unsigned long long)number * stride + ((mixed >> 32) * stride >> 32);
}

#endif
