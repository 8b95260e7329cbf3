// Top-k on the CPU: a heap of the best so far, with the worst of them on top.
#include "host/base/rounding.h"
#include "host/ops/topk/topk.h"

#include <stdlib.h>

static void sift_down(TopOrder order, Placed *heap, uint64_t count, Placed item) {
  uint64_t at = 0;
  for (uint64_t child; (child = 2 * at + 1) < count; at = child) {
    child += child + 1 < count && placed_precedes(order, heap[child], heap[child + 1]);
    if (!placed_precedes(order, item, heap[child]))
      break;
    heap[at] = heap[child];
  }
  heap[at] = item;
}

static void offer(TopOrder order, void *record, Placed item) {
  uint64_t *count = record;
  Placed *heap = top_items(record);
  if (*count == order.length) {
    if (placed_precedes(order, item, *heap))
      sift_down(order, heap, *count, item);
    return;
  }
  uint64_t at = (*count)++;
  for (; at && placed_precedes(order, heap[(at - 1) / 2], item); at = (at - 1) / 2)
    heap[at] = heap[(at - 1) / 2];
  heap[at] = item;
}

// Whether a full record has no use for the value, whatever its position.
static inline bool turns_away(TopOrder order, const void *record, Lane value) {
  if (!record || *(const uint64_t *)record < order.length)
    return false;
  Lane worst = {.bits = top_items(record)->value};
  Lane low = order.is_descending ? value : worst, high = order.is_descending ? worst : value;
  return order.kind == KIND_REAL     ? low.real < high.real
         : order.kind == KIND_SIGNED ? low.whole < high.whole
                                     : low.bits < high.bits;
}

// If the values seem to, they are taken from the end, so that not each displaces another.
static bool improves(const TopK *top, TopOrder order, const Stretch *stretch) {
  Items first, last;
  loader_read(&top->loader, stretch->elements, 0, 1, &first);
  loader_read(&top->loader, stretch->elements, stretch->count - 1, stretch->count, &last);
  return first.count && last.count &&
         placed_precedes(order, (Placed){last.values->bits, 1}, (Placed){first.values->bits, 0});
}

void topk_add(const Job *job, void *context, void *record, const Stretch *stretch) {
  (void)context;
  const TopK *top = job->options;
  const TopOrder order = top_order(job);
  unsigned blocks = quotient_up(stretch->count, MOST_ITEMS);
  bool goes_back = blocks > 1 && improves(top, order, stretch);
  Items items;
  for (unsigned block = 0; block < blocks; block++) {
    unsigned first = (goes_back ? blocks - 1 - block : block) * MOST_ITEMS;
    loader_read(&top->loader, stretch->elements, first, stretch->count, &items);
    for (size_t i = 0; i < items.count; i++) {
      Lane value = items.values[i];
      if (turns_away(order, record, value) || turns_away(order, stretch->earlier, value) ||
          (top->omits_nan && order.kind == KIND_REAL && isnan(value.real)))
        continue;
      Place place =
          box_step(stretch->box, REDUCED, stretch->first + first + items.places[i], stretch->group);
      offer(order, record, (Placed){value.bits, (uint64_t)place.position});
    }
  }
}

void topk_merge(const Job *job, void *record, const void *other) {
  const TopOrder order = top_order(job);
  uint64_t count = *(const uint64_t *)other;
  if (!*(uint64_t *)record)
    memcpy(record, other, top_record_bytes((unsigned)count));
  else
    while (count--)
      offer(order, record, top_items(other)[count]);
}

static int worst_first(const void *a, const void *b, void *order) {
  return placed_precedes(*(const TopOrder *)order, *(const Placed *)a, *(const Placed *)b) ? 1 : -1;
}

// Sorting leaves the record a heap of the same items, so more may follow.
void topk_finish(const Job *job, const Outputs *outputs, const void *record, uint64_t group) {
  TopOrder order = top_order(job);
  if (record)
    qsort_r(top_items(record), *(const uint64_t *)record, sizeof(Placed), worst_first, &order);
  for (unsigned rank = 0; rank < order.length; rank++)
    top_finish(outputs, order, record, group, rank);
}
