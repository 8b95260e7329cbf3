#include "host/array/shape.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

uint64_t shape_count(const Shape *shape, unsigned first) {
  unsigned __int128 count = 1;
  for (unsigned axis = first; axis < shape->rank; axis++)
    count = MIN(count * shape->lengths[axis], UINT64_MAX);
  return count > INT64_MAX ? UINT64_MAX : (uint64_t)count;
}

bool shapes_match(const Shape *a, const Shape *b, unsigned first) {
  bool match = a->rank == b->rank;
  for (unsigned axis = first; match && axis < a->rank; axis++)
    match = a->lengths[axis] == b->lengths[axis];
  return match;
}

ShapeText shape_text(const Shape *shape) {
  ShapeText shown = {"("};
  size_t used = 1, room = sizeof shown.text - 2 * sizeof(Numeral);
  unsigned axis = 0;
  for (; axis < shape->rank && used < room; axis++)
    used += (size_t)snprintf(
        shown.text + used, sizeof shown.text - used, "%s%s", axis ? ", " : "",
        shape->lengths[axis] == OPEN_LENGTH ? "?" : numeral_of_whole(shape->lengths[axis]).text);
  snprintf(shown.text + used, sizeof shown.text - used, "%s)", axis < shape->rank ? ", ..." : "");
  return shown;
}

static Status take_numbers(const Number *numbers, size_t count, AxisList *list) {
  if (count > MOST_RANK)
    return FAIL(INVALID, "an array has at most %d axes", MOST_RANK);
  for (list->count = 0; list->count < count; list->count++) {
    Number number = numbers[list->count];
    if (!number.is_whole || number.whole > INT64_MAX || number.whole < -INT64_MAX)
      return FAIL(INVALID, "give whole numbers below 2^63");
    list->values[list->count] = (int64_t)number.whole;
  }
  return OK;
}

// People also write a shape as 128 x 128. In 0x10 the x is that of a hexadecimal number.
static void blank_times_signs(char *text) {
  for (char *sign; (sign = strstr(text, "×"));)
    memset(sign, ' ', strlen("×"));
  for (char *at = text; (at = strpbrk(at, "xX")); at++)
    if (at == text || at[-1] != '0' || (at - 1 > text && at[-2] >= '0' && at[-2] <= '9'))
      *at = ' ';
}

Status axis_list_read(const Setting *setting, AxisList *list) {
  char *text = strdup(setting->text);
  if (!text)
    return OUT_OF_MEMORY();
  blank_times_signs(text);
  Number *numbers;
  size_t count;
  Status status = option_parse_list(text, &numbers, &count);
  for (const char *comma = text; status == OK && (comma = strchr(comma, ',')); comma++)
    status = option_check_comma(comma);
  if (status == OK)
    status = take_numbers(numbers, count, list);
  free(numbers);
  free(text);
  if (status == INVALID)
    setting_blame(setting);
  return status;
}

// The axis of the -1 gets the length 1. It is `wanted->rank` if there is none.
static Status read_wanted(const Setting *setting, Shape *wanted, unsigned *free_axis) {
  AxisList list;
  TRY(axis_list_read(setting, &list));
  *free_axis = wanted->rank = list.count;
  for (unsigned axis = 0; axis < list.count; axis++) {
    if (list.values[axis] < -1 || (list.values[axis] == -1 && *free_axis < list.count))
      return REFUSE(setting, "a length is 0 or more, and only one may be -1");
    *free_axis = list.values[axis] == -1 ? axis : *free_axis;
    wanted->lengths[axis] = (uint64_t)llabs(list.values[axis]);
  }
  return shape_count(wanted, 0) == UINT64_MAX ? REFUSE(setting, "that is 2^63 elements or more")
                                              : OK;
}

Status shape_reshape(Shape *shape, const Setting *setting) {
  Shape wanted;
  unsigned free_axis;
  TRY(read_wanted(setting, &wanted, &free_axis));
  uint64_t known = shape_count(&wanted, 0), count = shape_count(shape, 0);
  if (free_axis < wanted.rank && !known)
    return REFUSE(setting, "beside a length of 0, -1 could be any length");
  if (shape_is_open(shape)) {
    if (free_axis && free_axis < wanted.rank)
      return REFUSE(setting,
                    "the input's length is not known ahead, so only the first length may be -1");
    wanted.lengths[0] = free_axis ? wanted.lengths[0] : OPEN_LENGTH;
  } else if (free_axis < wanted.rank ? count % known : count != known) {
    return REFUSE(
        setting, "the input has the shape %s, and its %" PRIu64 " elements are %s %" PRIu64,
        shape_text(shape).text, count, free_axis < wanted.rank ? "no multiple of" : "not", known);
  } else if (free_axis < wanted.rank) {
    wanted.lengths[free_axis] = count / known;
  }
  shape_set(shape, wanted.rank, wanted.lengths);
  return OK;
}
