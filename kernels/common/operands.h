// Where the elements of several arrays stand, once they are broadcast to one shape. Both C and CUDA
// read this.
//
// Schedules take them for one dense array of the widest type, which begins at OPERANDS_ADDRESS.
// Nothing is there: a loader turns such an address into an index, and reads each array by that.
#ifndef GPUPRIM_KERNELS_COMMON_OPERANDS_H
#define GPUPRIM_KERNELS_COMMON_OPERANDS_H

#ifdef INPUT_COUNT
enum { MOST_INPUTS = INPUT_COUNT };
#else
enum { MOST_INPUTS = 16 };
#endif
enum { MOST_OPERAND_AXES = 6, OPERANDS_ADDRESS = 1 << 12 };

// Divides numbers below 2^63 by a multiplication.
typedef struct {
  unsigned long long value, factor, shift;
} LongDivisor;

// How a vector of an array is read. The macro ACCESS has two bits for each array.
enum {
  READ_DENSE,    // it has the whole shape, without gaps
  READ_ROWS,     // a vector lies within a row, which has no gaps
  READ_REPEATED, // a vector lies within a row, which is one element again and again
  READ_SINGLY
};

typedef struct {
  unsigned long long address; // of the element whose indices are all 0; a chunk may begin later
  long long strides[MOST_OPERAND_AXES];
} Operand;

// Axes are merged where every array allows it, and the innermost comes first.
typedef struct {
  unsigned long long origin; // the position of the element at OPERANDS_ADDRESS
  unsigned rank, access;
  LongDivisor lengths[MOST_OPERAND_AXES];
  Operand arrays[MOST_INPUTS];
} Operands;

#endif
