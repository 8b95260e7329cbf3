// Elements on their way to more counters or cells than shared memory holds. Those are divided into
// PARTS. One kernel writes each tile's elements in the order of their parts, and a second takes a
// part at a time. Both C and CUDA read this.
#ifndef GPUPRIM_KERNELS_COMMON_SPLIT_H
#define GPUPRIM_KERNELS_COMMON_SPLIT_H

// In the scratch.
typedef struct {
  unsigned *part_sizes;
  unsigned short *offsets; // for each tile, where each part starts in it, and where the last ends
  char *planes;            // one after another, each with one member of every element's record
  unsigned tiles;
  unsigned scatter; // coprime to `tiles`: multiples of it visit them all, far apart
} Split;

#endif
