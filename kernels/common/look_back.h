// The memory in which tiles leave their totals for later ones. Both C and CUDA read this.
//
// The records are a tree. Level 0 has the total of each tile, and each level above has one for
// every 2^radix_bits records of the level below. Tile 1000 of a tree of radix 10 would need one
// record, and tile 999 would need 27.
#ifndef GPUPRIM_KERNELS_COMMON_LOOK_BACK_H
#define GPUPRIM_KERNELS_COMMON_LOOK_BACK_H

// A warp reads the records of a level at once, or else one thread does, for its column.
enum { WARP_RADIX_BITS = 5, COLUMN_RADIX_BITS = 3 };

typedef struct {
  unsigned *tickets;           // NULL if no tile needs another
  unsigned long long *records; // zero at first
  const void *carried;         // the state before this launch; NULL if it is empty
  unsigned tiles;              // one after another
} Chain;

static inline unsigned records_below(unsigned tiles, unsigned radix_bits, unsigned level) {
  unsigned count = 0;
  for (; level && tiles; level--, tiles >>= radix_bits)
    count += tiles;
  return count;
}

#endif
