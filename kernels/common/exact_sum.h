// A sum of reals without rounding: one long integer. Both C and CUDA read this.
#ifndef GPUPRIM_KERNELS_COMMON_EXACT_SUM_H
#define GPUPRIM_KERNELS_COMMON_EXACT_SUM_H

enum {
  // Bit 0 stands for 2^-1075, so a double's mantissa goes in at its biased exponent.
  EXACT_BIAS = 1075,
  EXACT_LIMBS = 68, // room for 2^64 times the largest double
  SEEN_NAN = 1,
  SEEN_PLUS_INFINITY = 2,
  SEEN_MINUS_INFINITY = 4,

  // What the two adders of ops/exact_sum.cuh need.
  BUCKETS = 16,
  BUCKET_BYTES_PER_THREAD = BUCKETS * 8,
  DIGIT_BYTES_PER_BLOCK = 4 * EXACT_LIMBS * 32 * 4,
};

typedef struct {
  unsigned long long seen; // the SEEN_ bits; first, so that its address takes no register
  // Limb i counts units of 2^(32 i). It may be negative or past 32 bits, so carries can wait.
  long long limbs[EXACT_LIMBS];
} ExactSum;

#endif
