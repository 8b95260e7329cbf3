#include "host/array/groups.h"

#include "kernels/common/box.h"

#include <inttypes.h>
#include <strings.h>

static const char *const keys[GROUPING_KINDS] = {"axis", "block", "by", "offsets"};

// One that is set on the command line takes the place of one in the file.
static GroupingKind kind_of(const Config *config) {
  GroupingKind found = BY_AXES;
  for (GroupingKind kind = BY_BLOCK; kind < GROUPING_KINDS; kind++) {
    const Setting *so_far = config_find_op_key(config, keys[found]),
                  *own = config_find_op_key(config, keys[kind]);
    found = own && (!so_far || (so_far->line && !own->line)) ? kind : found;
  }
  return found;
}

const Setting *grouping_setting(const Config *config) {
  return config_find_op_key(config, keys[kind_of(config)]);
}

const Setting *grouping_axes_setting(const Config *config) {
  return kind_of(config) <= BY_BLOCK ? grouping_setting(config) : NULL;
}

const Setting *grouping_offsets_setting(const Config *config) {
  return kind_of(config) == BY_OFFSETS ? grouping_setting(config) : NULL;
}

Status grouping_configure(Grouping *grouping, const Config *config) {
  const Setting *setting = grouping->setting = grouping_setting(config),
                *count = config_find_op_key(config, "groups");
  grouping->kind = kind_of(config);
  grouping->list.count = 0;
  grouping->count = grouping->kind == BY_KEYS ? count : NULL;
  for (GroupingKind kind = BY_AXES; kind < GROUPING_KINDS; kind++) {
    const Setting *other = config_find_op_key(config, keys[kind]);
    if (other && other != setting && !other->line == !setting->line)
      return REFUSE(other, "it cannot stand beside %s = %s: remove one", setting->key,
                    setting->text);
  }
  if (count && !config_find_op_key(config, "by"))
    return REFUSE(count, "that counts keys, so it needs a line such as by = k");
  if (grouping->kind == BY_OFFSETS && name_check(setting->text, strlen(setting->text)) != OK)
    return REFUSE(setting, "give the name of the input that holds them, as in offsets = starts");
  if (!setting || grouping->kind > BY_BLOCK ||
      (grouping->kind == BY_AXES && strcasecmp(setting->text, "all") == 0))
    return OK;
  TRY(axis_list_read(grouping->setting, &grouping->list));
  for (unsigned i = 0; grouping->kind == BY_BLOCK && i < grouping->list.count; i++)
    if (grouping->list.values[i] < 1 || i == MOST_BOX_AXES)
      return REFUSE(setting, "a block has up to %d lengths, each 1 or more", MOST_BOX_AXES);
  return OK;
}

bool grouping_reduces_first_axis(const Grouping *grouping, unsigned rank) {
  bool reduces = !grouping->list.count;
  for (unsigned i = 0; grouping->kind != BY_BLOCK && i < grouping->list.count; i++)
    reduces |= grouping->list.values[i] == 0 || grouping->list.values[i] == -(int64_t)rank;
  return reduces;
}

enum { WHOLE_AXIS = 0, MOST_EMPTY_LISTS = 1 << 28 };

static Status choose_tiles(const Grouping *grouping, const Shape *shape, uint64_t *tiles) {
  const AxisList *list = &grouping->list;
  int64_t rank = shape->rank;
  for (int64_t axis = 0; axis < rank; axis++)
    tiles[axis] = list->count ? 1 : WHOLE_AXIS;
  if (grouping->kind == BY_BLOCK && list->count > rank)
    return REFUSE(grouping->setting, "the block has %u %s, but the input has the shape %s",
                  list->count, list->count > 1 ? "axes" : "axis", shape_text(shape).text);
  for (unsigned i = 0; i < list->count; i++) {
    int64_t value = list->values[i], axis = value < 0 ? value + rank : value;
    if (grouping->kind == BY_BLOCK)
      tiles[rank - list->count + i] = (uint64_t)value;
    else if (axis < 0 || axis >= rank)
      return REFUSE(grouping->setting, "the input has the shape %s, and so no axis %" PRId64 "%s",
                    shape_text(shape).text, value,
                    rank == 1 ? "; input.shape can give it more" : "");
    else if (tiles[axis] == WHOLE_AXIS)
      return REFUSE(grouping->setting, "that names axis %" PRId64 " of the shape %s twice", axis,
                    shape_text(shape).text);
    else
      tiles[axis] = WHOLE_AXIS;
  }
  return OK;
}

Status grouping_axis_layout(const Grouping *grouping, const Shape *shape, AxisLayout *layout) {
  uint64_t tiles[MOST_RANK];
  *layout = FLAT_LAYOUT;
  TRY(choose_tiles(grouping, shape, tiles));
  for (unsigned axis = 0; grouping->list.count && axis < shape->rank; axis++)
    if (tiles[axis] == WHOLE_AXIS && shape_count(shape, 0))
      *layout = (AxisLayout){shape->lengths[axis], shape_count(shape, axis + 1)};
  return OK;
}

static uint64_t tile_count(const GroupAxis *axis) {
  return axis->length / axis->tile + (axis->length % axis->tile != 0);
}

// Products may wrap only if there is no element, and are not used then.
static void number_axes(Groups *groups) {
  uint64_t inner_groups = 1;
  groups->elements = groups->size = 1;
  groups->slab_axis = groups->rank - 1;
  for (unsigned at = groups->rank; at--;) {
    GroupAxis *axis = &groups->axes[at];
    axis->inner = groups->elements;
    axis->inner_groups = inner_groups;
    groups->elements *= axis->length;
    groups->size *= axis->tile;
    inner_groups *= tile_count(axis);
    groups->slab_axis = axis->tile > 1 ? at : groups->slab_axis;
  }
}

// A result without values still has these in JSON, however small its input.
static uint64_t empty_lists(const Shape *groups) {
  Shape outer;
  unsigned rank = 0;
  while (groups->lengths[rank])
    rank++;
  shape_set(&outer, rank, groups->lengths);
  return shape_count(&outer, 0);
}

Status groups_of(Groups *groups, const Grouping *grouping, const Shape *shape) {
  uint64_t tiles[MOST_RANK], flat_step = 1;
  TRY(choose_tiles(grouping, shape, tiles));
  bool is_along_one = grouping->kind != BY_BLOCK && grouping->list.count == 1;
  groups->rank = MAX(shape->rank, 1);
  groups->axes[0] = (GroupAxis){.length = 1, .tile = 1};
  for (unsigned axis = shape->rank; axis--;) {
    uint64_t length = shape->lengths[axis] == OPEN_LENGTH ? INT64_MAX / 8 / MAX(flat_step, 1)
                                                          : shape->lengths[axis];
    uint64_t tile = tiles[axis] == WHOLE_AXIS ? length : MIN(tiles[axis], length);
    groups->axes[shape->is_fortran ? shape->rank - 1 - axis : axis] =
        (GroupAxis){length, MAX(tile, 1),
                    .position_step = is_along_one ? tiles[axis] == WHOLE_AXIS : flat_step};
    flat_step *= length;
  }
  number_axes(groups);

  groups->shape.rank = 0;
  groups->shape.is_fortran = shape->is_fortran;
  for (unsigned axis = 0; axis < shape->rank; axis++)
    if (tiles[axis] != WHOLE_AXIS)
      groups->shape.lengths[groups->shape.rank++] =
          tile_count(&groups->axes[shape->is_fortran ? shape->rank - 1 - axis : axis]);
  groups->count = shape_count(&groups->shape, 0);
  if (groups->count == UINT64_MAX ||
      (!groups->count && empty_lists(&groups->shape) > MOST_EMPTY_LISTS))
    return REFUSE(grouping->setting, "the shape %s has too many groups, or empty rows of them",
                  shape_text(shape).text);
  return OK;
}

Slab groups_slab(const Groups *groups, uint64_t element) {
  const GroupAxis *axis = &groups->axes[groups->slab_axis];
  uint64_t row = element / axis->inner, outer = row / axis->length,
           tile = row % axis->length / axis->tile, start = tile * axis->tile;
  return (Slab){(outer * axis->length + start) * axis->inner,
                MIN(axis->tile, axis->length - start) * axis->inner,
                (outer * tile_count(axis) + tile) * axis->inner_groups, axis->inner_groups};
}
