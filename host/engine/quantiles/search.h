// The quantiles of groups that no box holds whole: a large array, a file in chunks, keys and
// segments. It is the radix search of kernels/common/radix_search.h, where a round takes a pass
// over the input until the keys that still matter fit in memory.
#ifndef GPUPRIM_HOST_ENGINE_QUANTILES_SEARCH_H
#define GPUPRIM_HOST_ENGINE_QUANTILES_SEARCH_H

#include "host/engine/keyed.h"
#include "host/io/part.h"
#include "kernels/common/radix_search.h"

// What is known of the elements before the first comes.
typedef struct {
  uint64_t elements;   // of the whole team, or UNKNOWN_COUNT
  uint64_t most_bytes; // that may be kept of them; 0 for the default
  const char *pipe;    // the name of an input that can be read only once
  const Team *team;
  bool is_at_hand;     // all are in the backend's memory, so passes are cheap and nothing may wait
  bool chooses_chunks; // they can be made to hold whole slabs
} Outlook;

// What the current pass does for a value.
typedef enum {
  KEEPS_ALL,     // so that it is the only pass
  WAITS,         // for the number of groups
  COUNTS_DIGIT,  // a round
  KEEPS_MATCHES, // for the rounds that are left
  IS_FOUND,
} SearchStage;

typedef struct {
  const OrderedValue *value;
  SearchStage stage;
  RadixSearch radix;
  KeyList list;
  int from, ranks;    // of the next round, as in radix_search.h
  uint64_t bin_words; // that there is room for
  uint64_t matches;   // as the header had them last
  uint64_t active;    // on the CPU: the keys at the front of the list that still matter
  Loan state, bins, keys;
  Loan key_groups; // only on the CPU; a GPU has them after the keys
} ValueSearch;

// Start from {keyed, grouped}.
typedef struct {
  Keyed *keyed; // it knows the job, the backend and the group of each element
  Grouped *grouped;
  Outlook outlook;
  bool is_expected, is_begun;
  bool is_current;       // if it keeps all: the targets are those of all that is kept
  unsigned passes;       // that have ended, unless it keeps all
  uint64_t seen, length; // elements of this pass, and of the first
  ValueSearch values[MOST_VALUES];
} QuantileSearch;

static inline const Job *search_job(const QuantileSearch *search) { return search->keyed->job; }
static inline Launcher *search_launcher(const QuantileSearch *search) {
  return search->keyed->launcher;
}

// Unless this holds, the functions below do nothing.
static inline bool search_is_used(const QuantileSearch *search) {
  return job_has_quantiles(search_job(search)) && !search->grouped->takes_quantiles;
}

// After the groups know their shape. It leaves the quantiles to their boxes if that is better.
void search_expect(QuantileSearch *search, Outlook outlook);
// What the outlook points to ends with the run.
void search_forget_run(QuantileSearch *search);
void search_reset(QuantileSearch *search);
// Builds the kernels that a first chunk of so many elements needs.
Status search_prepare(QuantileSearch *search, uint64_t count);
// As keyed_add, and after that.
Status search_add(QuantileSearch *search, Batch batch, uint64_t count, CUstream stream);
// Tells whether all elements must come again.
Status search_end_pass(QuantileSearch *search, CUstream stream, bool *goes_on);
// As far as is known during a pass.
bool search_needs_another_pass(const QuantileSearch *search);
bool search_is_over(const QuantileSearch *search);
// Into the backend's memory. On a GPU it is queued.
Status search_write(QuantileSearch *search, const Outputs *outputs, CUstream stream);
// Into the host's memory. Waits for `stream`.
Status search_fetch(QuantileSearch *search, const Outputs *fields, CUstream stream);
Status search_destroy(QuantileSearch *search, Status so_far);

#endif
