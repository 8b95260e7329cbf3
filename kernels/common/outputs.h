// Where finishing writes a result's fields: into a result on the host, or into the caller's memory
// on the device. Both C and CUDA read this.
#ifndef GPUPRIM_KERNELS_COMMON_OUTPUTS_H
#define GPUPRIM_KERNELS_COMMON_OUTPUTS_H

// A kernel takes only as many places as its job has, so Outputs stands last in any argument.
enum { USUAL_FIELDS = 16 };
#if defined(FIELD_SLOTS)
enum { MOST_FIELDS = FIELD_SLOTS };
#elif defined(BLOCK_THREADS)
enum { MOST_FIELDS = USUAL_FIELDS };
#else
enum { MOST_FIELDS = 128 };
#endif

// The high half of a 128-bit integer that is undefined. Its low half is 0.
#define NULL_HIGH_HALF (1ULL << 63)

// Before a loop that is rarely run. Unrolled, those over all limbs of a sum take seconds to
// compile.
#ifdef __CUDACC__
#define ROLLED _Pragma("unroll 1")
#else
#define ROLLED
#endif

// A value as an f64, an i64 or a u64, by its kind.
typedef unsigned long long ValueBits;
enum { KIND_REAL, KIND_SIGNED, KIND_UNSIGNED };

#define NAN_BITS (0x7ff8ULL << 48)

typedef struct {
  const void *state;
  unsigned long long count;  // of the elements read
  void *fields[MOST_FIELDS]; // as the job declares them; NULL where none is wanted
} Outputs;

static inline unsigned long long bits_of_f64(double value) {
  unsigned long long bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

static inline double f64_of_bits(unsigned long long bits) {
  double value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

static inline void output_word(const Outputs *outputs, int field, unsigned long long at,
                               unsigned long long word) {
  if (outputs->fields[field])
    ((unsigned long long *)outputs->fields[field])[at] = word;
}

static inline void output_real(const Outputs *outputs, int field, unsigned long long at,
                               double value) {
  if (outputs->fields[field])
    ((double *)outputs->fields[field])[at] = value;
}

#endif
