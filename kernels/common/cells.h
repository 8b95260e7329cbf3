// Totals that elements add to in any order: those of keys, of segments and of weighted bins. Both C
// and CUDA read this.
//
// A cell is a group, or a bin of a group. A plane has a 64-bit word for each cell, so the few
// planes that a job's data touches stay in the cache. All zeros is empty.
#ifndef GPUPRIM_KERNELS_COMMON_CELLS_H
#define GPUPRIM_KERNELS_COMMON_CELLS_H

#include "kernels/common/exact_sum.h"
#include "kernels/common/operands.h"

enum {
  // Each has one plane, which is added to.
  TOTAL_TAKEN, // the elements, whatever their values
  TOTAL_NANS,
  // Each has one plane, which keeps the greatest Bound.
  TOTAL_LOWEST,
  TOTAL_HIGHEST,
  TOTAL_LARGEST,
  // The same with -0 as 0, then a plane with the complement of its first position.
  TOTAL_LEAST,
  TOTAL_GREATEST,
  TOTAL_COMBINED,  // its bits differ from those of the identity where they are set
  TOTAL_MAGNITUDE, // an f64, which only the CPU keeps
  TOTAL_FAST_SUM,  // an f64
  // A plane of SEEN_ bits, then one for each limb. The last limb has 64 bits.
  TOTAL_SUM,
  TOTAL_SQUARES, // bit 0 stands for the square of a sum's
  TOTAL_KINDS
};

enum { MOST_TOTALS = 96, SQUARE_LIMBS = 2 * EXACT_LIMBS };

// So many elements cannot overflow a limb. After them, limbs pass their carries on.
#define MOST_BETWEEN_CARRIES (1U << 28)
#define MOST_CELLS ((1U << 31) - 1)

typedef struct {
  unsigned char kind, value; // the latter of the loader's
  unsigned char first_limb, limbs;
  unsigned short plane; // its first
} Total;

static inline unsigned total_planes(Total total) {
  return 1U + total.limbs + (total.kind == TOTAL_LEAST || total.kind == TOTAL_GREATEST);
}

// The cells that one launch adds to.
typedef struct {
  unsigned first, count;
} CellSlice;

// The planes follow a line whose first word counts the elements that belong to no group.
enum { CELLS_HEADER_WORDS = 16 };

typedef struct {
  unsigned long long *words;
  unsigned pitch; // the cells that a plane has room for
  unsigned groups, cells;
  CellSlice slice;
  unsigned total_count;
  Total totals[MOST_TOTALS];
} Cells;

static inline unsigned long long *cell_word(const Cells *cells, unsigned plane, unsigned cell) {
  return cells->words + CELLS_HEADER_WORDS + (unsigned long long)plane * cells->pitch + cell;
}

// What a survey finds, in words of which the greatest counts: the greatest key plus 1, and for each
// total the complement of the lowest bit of its values, and their highest plus 1.
enum { SURVEY_WORDS = 1 + 2 * MOST_TOTALS };

// Carries may wait, so the last limb of a sum lies past that of its values' highest bit.
static inline unsigned limbs_end(unsigned highest_bit) { return highest_bit / 32 + 2; }

// The axes of `axis` or `block`, the innermost first.
enum { MOST_TILED_AXES = 6 };

typedef struct {
  LongDivisor length, tile;
  unsigned long long step; // from a tile's group to the next one's
} TiledAxis;

// Where the group of an element comes from, if not from its key.
typedef struct {
  const void *offsets;
  unsigned rank;
  TiledAxis axes[MOST_TILED_AXES];
} GroupSource;

enum { GROUPS_OF_ALL, GROUPS_OF_KEYS, GROUPS_OF_OFFSETS, GROUPS_OF_TILES };
// The last two stand in for PHASE_ADD if the cells are split into parts.
enum { PHASE_SURVEY, PHASE_ADD, PHASE_LOCATE, PHASE_SPLIT, PHASE_ADD_PARTS };

// Passes on the carries of a cell's limbs, which leaves each but the last in an i32.
static inline void cell_carry(const Cells *cells, unsigned cell) {
  for (const Total *total = cells->totals; total < cells->totals + cells->total_count; total++) {
    long long carry = 0;
    ROLLED
    for (unsigned limb = 1; limb <= total->limbs; limb++) {
      unsigned long long *word = cell_word(cells, total->plane + limb, cell);
      const long long units = (long long)*word + carry,
                      digit = limb < total->limbs ? (int)units : units;
      carry = (units - digit) >> 32;
      if (digit != (long long)*word)
        *word = (unsigned long long)digit;
    }
  }
}

#endif
