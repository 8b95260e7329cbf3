// Writing a result's fields where the caller wants them.
#ifndef GPUPRIM_ANSWER_CUH
#define GPUPRIM_ANSWER_CUH

#include "kernels/common/outputs.h"
#include "kernels/lib/types.cuh"

template <class T> DEVICE void put(const Answer &answer, u32 field, T value, u64 at = 0) {
  if (answer.fields[field])
    static_cast<T *>(answer.fields[field])[at] = value;
}

#endif
