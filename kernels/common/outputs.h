// What a kernel gets that turns a state into a result's fields, on the device. Both C and CUDA read
// this.
#ifndef GPUPRIM_KERNELS_COMMON_OUTPUTS_H
#define GPUPRIM_KERNELS_COMMON_OUTPUTS_H

enum { MOST_ANSWER_FIELDS = 10 };

// The high half of a 128-bit integer that is undefined. Its low half is 0.
#define NULL_HIGH_HALF (1ULL << 63)

typedef struct {
  const void *state;
  unsigned long long count;         // of the elements read
  void *fields[MOST_ANSWER_FIELDS]; // in the primitive's order; NULL where none is wanted
} Answer;

#endif
