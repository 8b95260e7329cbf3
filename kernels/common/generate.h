// What decides generated data. Both C and CUDA read this.
#ifndef GPUPRIM_KERNELS_COMMON_GENERATE_H
#define GPUPRIM_KERNELS_COMMON_GENERATE_H

enum { GENERATE_RANDOM, GENERATE_SEQUENTIAL, GENERATE_CONSTANT };

typedef struct {
  unsigned long long key;  // random: the hashed seed
  unsigned long long base; // integers: `low`. constant: the element's bits
  unsigned long long span; // how many whole steps fit before `high`; 0 stands for 2^64
  double low, high;        // reals
  double least, greatest;  // reals: the type's outermost values within [low, high)
  int mode;
} Generator;

#endif
