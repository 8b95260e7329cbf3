// Which group each element belongs to, where no box says so: for cells, and for quantiles.
#include "host/array/broadcast.h"
#include "host/engine/keyed.h"

void element_groups_define(Job *job) {
  static const char *const sources[] = {"TILES",
                                        "TILES", [BY_KEYS] = "KEYS", [BY_OFFSETS] = "OFFSETS"};
  job->needs_order |= job->grouping.kind == BY_OFFSETS || job_has_axes(job);
  code_define(&job->code, "GROUPS_OF", "GROUPS_OF_%s",
              job_has_groups(job) ? sources[job->grouping.kind] : "ALL");
  code_define(&job->code, "OFFSET_TYPE", "%s", type_name(job->input.offset_type));
}

// Neighbouring axes that are both kept, or both reduced, count as one.
Status keyed_find_tiles(Keyed *keyed) {
  GroupSource *source = &keyed->source;
  Groups groups;
  grouped_groups(keyed->shape, grouped_array(keyed->shape, 0), &groups);
  source->rank = 0;
  for (unsigned at = groups.rank; groups.elements && at--;) {
    GroupAxis axis = groups.axes[at];
    TiledAxis *inner = source->rank ? &source->axes[source->rank - 1] : NULL;
    if (inner && (inner->tile.value == inner->length.value || axis.tile == 1) &&
        (axis.tile > 1 || inner->length.value % inner->tile.value == 0)) {
      inner->tile = long_divisor_of(inner->tile.value * axis.tile);
      inner->length = long_divisor_of(inner->length.value * axis.length);
    } else if (source->rank < MOST_TILED_AXES) {
      source->axes[source->rank++] =
          (TiledAxis){long_divisor_of(axis.length), long_divisor_of(axis.tile), axis.inner_groups};
    } else {
      return REFUSE(
          keyed->job->grouping.setting,
          "with weights or quantiles, groups can have at most %d axes that are no neighbours",
          MOST_TILED_AXES);
    }
  }
  return OK;
}

// One beyond 2^62 counts as that.
static uint64_t group_of_key(Type type, Lane key) {
  if (type_is_real(type))
    return key.real >= 0 && isfinite(key.real) && key.real == floor(key.real)
               ? (uint64_t)fmin(key.real, 0x1p62)
               : NO_GROUP;
  return type != U64 && key.whole < 0 ? NO_GROUP : MIN(key.bits, (uint64_t)1 << 62);
}

// `*passed` is how many offsets are not past the position before, and most likely past this one.
static uint64_t segment_of(const Keyed *keyed, uint64_t position, uint64_t *passed) {
  Type type = keyed->job->input.offset_type;
  uint64_t low = *passed, high = keyed->offset_count;
  for (uint64_t middle = low; low < high; middle = (low + high) / 2)
    if (integer_at(type, keyed->source.offsets, middle) <= position)
      low = middle + 1;
    else
      high = middle;
  return (*passed = low) - 1;
}

static uint64_t tile_of(const Groups *groups, uint64_t position) {
  uint64_t group = 0;
  for (const GroupAxis *axis = groups->axes; axis < groups->axes + groups->rank; axis++)
    group += position / axis->inner % axis->length / axis->tile * axis->inner_groups;
  return group;
}

static void find_groups(const Keyed *keyed, const Loader *loader, const Items *items,
                        uint64_t position, uint64_t *passed, uint64_t *groups) {
  const Job *job = keyed->job;
  size_t count = items->count;
  if (job->grouping.kind == BY_KEYS) {
    Type type = loader->values[loader->value_count - 1];
    const Lane *keys = items[loader->value_count - 1].values;
    for (size_t i = 0; i < count; i++)
      groups[i] = group_of_key(type, keys[i]);
  } else if (job->grouping.kind == BY_OFFSETS) {
    for (size_t i = 0; i < count; i++)
      groups[i] = segment_of(keyed, position + items->places[i], passed);
  } else if (job_has_axes(job)) {
    Groups tiles;
    grouped_groups(keyed->shape, grouped_array(keyed->shape, 0), &tiles);
    for (size_t i = 0; i < count; i++)
      groups[i] = tile_of(&tiles, position + items->places[i]);
  } else {
    memset(groups, 0, count * sizeof *groups);
  }
}

void keyed_read(const Keyed *keyed, const Loader *loader, const Batch *batch, uint64_t begin,
                uint64_t end, uint64_t *passed, Items *items, uint64_t *groups) {
  Elements elements = batch_elements(batch);
  loader_read(loader, elements, begin, end, items);
  find_groups(keyed, loader, items, batch->first + begin, passed, groups);
  elements.groups = groups;
  if (loader->group_values.count)
    loader_read(loader, elements, begin, end, items);
}
