// The memory of a search, and the digits that it allows.
#include "host/base/rounding.h"
#include "host/engine/quantiles/search_steps.h"
#include "host/engine/workspace.h"

#include <inttypes.h>

enum {
  DEFAULT_ROOM = 1 << 30,
  LEAST_ROOM_FOR_BINS = 1 << 20,
  SHARE_OF_ARRAY = 32, // one in so many of its bytes, if it is at hand
  // Where a round is cheap its bins should stay in shared memory; where it reads a file, rounds
  // should be few. A digit is shorter if there are many groups.
  QUICK_DIGIT = 11,
  QUICK_WIDE_DIGIT = 13,
  LONGEST_DIGIT = 20,
  SHORT_DIGIT = 4,
  SHORTEST_DIGIT = 2, // if the bins for short ones would pass the default room
  TARGET_WORDS = 3,
  CACHED_WORDS = 1 << 16, // of the bins that each thread of the CPU has for a list
};

static const Device *device_of(const QuantileSearch *search) {
  return grouped_device(search->grouped);
}

uint64_t search_room(const QuantileSearch *search) {
  const Outlook *outlook = &search->outlook;
  const Job *job = search_job(search);
  return (outlook->is_at_hand   ? outlook->elements / SHARE_OF_ARRAY * job_element_bytes(job)
          : outlook->most_bytes ? outlook->most_bytes
                                : DEFAULT_ROOM) /
         job->quantiles.count;
}

size_t search_item_bytes(const QuantileSearch *search, const ValueSearch *value) {
  return key_bytes(value->value->wanted.format) +
         (job_has_groups(search_job(search)) ? sizeof(unsigned) : 0);
}

Wide search_least_bytes(const Job *job, uint64_t groups) {
  Wide targets = 0;
  for (unsigned i = 0; i < job->quantiles.count; i++)
    targets += (Wide)groups * 2 * job->quantiles.items[i].wanted.count;
  return targets * (TARGET_WORDS + (1 << SHORT_DIGIT)) * sizeof(uint64_t);
}

static unsigned longest_digit(const QuantileSearch *search, const ValueSearch *value,
                              bool is_from_list) {
  KeyFormat format = value->value->wanted.format;
  bool is_quick = is_from_list || (search->outlook.is_at_hand && search_launcher(search));
  return MIN(!is_quick                                             ? LONGEST_DIGIT
             : format.bits > 32 || format.bits <= QUICK_WIDE_DIGIT ? QUICK_WIDE_DIGIT
                                                                   : QUICK_DIGIT,
             format.bits);
}

void search_choose_digit(const QuantileSearch *search, ValueSearch *value, bool is_from_list) {
  RadixSearch *radix = &value->radix;
  radix->digit = MIN(longest_digit(search, value, is_from_list),
                     value->value->wanted.format.bits - radix->known);
  while (search_bins_used(radix) > value->bin_words)
    radix->digit--;
}

size_t search_place_targets(RadixSearch *radix, void *memory) {
  size_t targets = (size_t)radix->groups * radix->targets;
  if (memory) {
    radix->header = memory;
    radix->censuses = (Census *)(radix->header + 1);
    radix->keys = (unsigned long long *)(radix->censuses + radix->groups);
    radix->ranks = radix->keys + targets;
    radix->belows = radix->ranks + targets;
  }
  return sizeof(SearchHeader) + radix->groups * sizeof(Census) +
         TARGET_WORDS * targets * sizeof(uint64_t);
}

static Status count_groups(QuantileSearch *search, CUstream stream, uint64_t *groups) {
  const Job *job = search_job(search);
  if (job_has_cells(job))
    TRY(keyed_agree(search->keyed, search->outlook.team, stream));
  *groups = job_has_cells(job) ? search->keyed->cells.groups : search->grouped->groups;
  return job_has_axes(job) ? keyed_find_tiles(search->keyed) : OK;
}

// More bins than elements would take longer to look through than to fill.
static Wide bin_words_for(const QuantileSearch *search, const ValueSearch *value, Wide targets,
                          bool is_from_list) {
  const Outlook *outlook = &search->outlook;
  uint64_t elements = outlook->elements != UNKNOWN_COUNT ? outlook->elements
                      : is_from_list                     ? search->seen
                                                         : UINT64_MAX;
  Wide room = MAX(MIN(search_room(search), elements), LEAST_ROOM_FOR_BINS) / sizeof(uint64_t);
  Wide least = targets << SHORT_DIGIT;
  if (least * sizeof(uint64_t) > DEFAULT_ROOM)
    least = targets << SHORTEST_DIGIT;
  room = MIN(MIN(room, targets << longest_digit(search, value, is_from_list)), INT32_MAX);
  if (is_from_list && !search_launcher(search) && !outlook->team)
    room = MIN(room, CACHED_WORDS);
  return MAX(room, least);
}

Status search_lay_out(QuantileSearch *search, ValueSearch *value, bool is_from_list,
                      CUstream stream) {
  const Job *job = search_job(search);
  Launcher *launcher = search_launcher(search);
  uint64_t groups;
  TRY(count_groups(search, stream, &groups));
  unsigned each = 2 * value->value->wanted.count;
  Wide words = bin_words_for(search, value, (Wide)groups * each, is_from_list) + groups;
  if (words >= UINT32_MAX)
    return REFUSE(job->grouping.setting,
                  "%" PRIu64 " groups of %u quantiles are too many to search together: ask for "
                  "fewer%s",
                  groups, each / 2, job_has_axes(job) ? ", or raise input.chunk" : "");
  RadixSearch *radix = &value->radix;
  *radix = (RadixSearch){.groups = (unsigned)groups, .targets = each};
  size_t state_bytes = search_place_targets(radix, NULL),
         bin_bytes = (size_t)words * sizeof(uint64_t);
  TRY(groups_reserve(job, launcher, &value->state, state_bytes, state_bytes, "quantiles", groups));
  search_place_targets(radix, value->state.own);
  if (launcher && search->outlook.is_at_hand) {
    TRY(workspace_borrow(launcher, &value->bins, bin_bytes, stream));
    radix->bins = value->bins.memory;
  } else {
    TRY(groups_reserve(job, launcher, &value->bins, bin_bytes, launcher ? 0 : bin_bytes,
                       "quantiles", groups));
    radix->bins = value->bins.own;
  }
  value->bin_words = (uint64_t)words;
  value->matches = 0;
  value->ranks = RANKS_OF_QUANTILES;
  search_choose_digit(search, value, is_from_list);
  TRY(groups_zero(launcher, radix->header, sizeof(SearchHeader), stream));
  return groups_zero(launcher, radix->bins, bin_bytes, stream);
}

// The count has a line of its own, before the keys and their groups.
static KeyList list_in(char *memory, uint64_t capacity, size_t key_size, bool has_groups) {
  char *keys = memory + in_lines(1);
  return (KeyList){keys, has_groups ? (unsigned *)(keys + capacity * key_size) : NULL, capacity,
                   (unsigned long long *)memory};
}

static Status copy_list(const Device *device, KeyList to, KeyList from, uint64_t count,
                        size_t key_size, CUstream stream) {
  TRY(memory_copy(device, to.stored, from.stored, in_lines(1) + count * key_size, stream));
  return to.groups ? memory_copy(device, to.groups, from.groups, count * sizeof(unsigned), stream)
                   : OK;
}

// Keys and groups grow apart, since one thread would copy them while all others wait.
static Status reserve_on_host(ValueSearch *value, uint64_t capacity, size_t key_size,
                              bool has_groups, bool keeps) {
  TRY(workspace_extend_on_host(&value->key_groups, has_groups * capacity * sizeof(unsigned)));
  value->list.groups = value->key_groups.own; // even if the keys then find no room
  TRY(workspace_extend_on_host(&value->keys, in_lines(1) + capacity * key_size));
  value->list = list_in(value->keys.own, capacity, key_size, false);
  value->list.groups = value->key_groups.own;
  *value->list.stored = keeps ? *value->list.stored : 0;
  return OK;
}

Status search_reserve_list(QuantileSearch *search, ValueSearch *value, uint64_t capacity,
                           uint64_t kept, CUstream stream) {
  Launcher *launcher = search_launcher(search);
  size_t key_size = key_bytes(value->value->wanted.format),
         bytes = in_lines(1) + capacity * search_item_bytes(search, value);
  bool has_groups = job_has_groups(search_job(search));
  if (!launcher)
    return reserve_on_host(value, capacity, key_size, has_groups, kept);
  if (!kept) {
    TRY(workspace_reserve(launcher, &value->keys, bytes));
    value->list = list_in(value->keys.own, capacity, key_size, has_groups);
    return groups_zero(launcher, value->list.stored, sizeof(uint64_t), stream);
  }
  Loan grown = {0};
  TRY(workspace_reserve(launcher, &grown, bytes));
  KeyList list = list_in(grown.own, capacity, key_size, has_groups);
  Status status = copy_list(device_of(search), list, value->list, kept, key_size, stream);
  if (status != OK)
    return memory_free(device_of(search), grown.own, status);
  status = workspace_release(launcher, &value->keys);
  value->keys = grown;
  value->list = list;
  return status;
}

Status search_destroy(QuantileSearch *search, Status so_far) {
  for (ValueSearch *value = search->values; search->grouped && value < search->values + MOST_VALUES;
       value++) {
    void *owned[] = {value->state.own, value->bins.own, value->keys.own, value->key_groups.own};
    for (size_t i = 0; i < LENGTH(owned); i++)
      so_far = memory_free(device_of(search), owned[i], so_far);
  }
  return so_far;
}
