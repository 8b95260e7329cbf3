// Arrays given by descriptors, or by DLPack.
#include "tests/support/backend.h"

enum { COUNT = 24 };

// Each element is its own offset.
static gpuprim_array counting(int first, int rank, const int64_t *shape, const int64_t *strides) {
  int16_t values[COUNT];
  for (int i = 0; i < COUNT; i++)
    values[i] = (int16_t)i;
  return (gpuprim_array){sizeof(gpuprim_array),
                         (const int16_t *)upload(values, sizeof values, 0) + first,
                         "i16",
                         backend() ? 0 : GPUPRIM_HOST,
                         rank,
                         shape,
                         strides};
}

static const char *sum_and_argmax(gpuprim_plan *plan, gpuprim_array array) {
  assert_ok(gpuprim_plan_reset(plan));
  assert_ok(gpuprim_plan_update_array(plan, &array, NULL));
  return format("%s %s", text_of(finish(plan), "sum"), text_of(finish(plan), "argmax"));
}

#define AXES(...)                                                                                  \
  (const int64_t[]) { __VA_ARGS__ }

TEST(positions_count_in_c_order_whatever_the_strides) {
  gpuprim_plan *plan = plan_of("input.type=i16;reduce.ops=sum argmax");
  assert_string_equal(sum_and_argmax(plan, counting(0, 3, AXES(2, 3, 4), NULL)), "276 23");
  assert_string_equal(sum_and_argmax(plan, counting(7, 0, NULL, NULL)), "7 0");
  assert_string_equal(sum_and_argmax(plan, counting(0, 2, AXES(5, 0), AXES(1, 1))), "0 null");
  assert_string_equal(sum_and_argmax(plan, counting(23, 1, AXES(24), AXES(-1))), "276 0");
  // Rows (4, 2, 0) and (10, 8, 6); then the columns of that; then one row, five times.
  assert_string_equal(sum_and_argmax(plan, counting(4, 2, AXES(2, 3), AXES(6, -2))), "30 3");
  assert_string_equal(sum_and_argmax(plan, counting(4, 2, AXES(3, 2), AXES(-2, 6))), "30 1");
  assert_string_equal(sum_and_argmax(plan, counting(1, 2, AXES(5, 3), AXES(0, 1))), "30 2");
}

TEST(random_views_give_the_counts_of_their_elements) {
  gpuprim_plan *plan = plan_of("input.type=i16;histogram.bins=24");
  void *out = (void *)upload(allocate(8UL * COUNT), 8UL * COUNT, 0);
  for (int round = 0; round < 40; round++) {
    int64_t shape[3], strides[3];
    uint64_t wanted[COUNT] = {0};
    for (int axis = 0; axis < 3; axis++) {
      shape[axis] = 1 + (int64_t)(random_bits() % 2) + (axis == round % 3);
      strides[axis] = (int64_t)(random_bits() % 5) - 2;
    }
    for (int64_t i = 0; i < shape[0] * shape[1] * shape[2]; i++)
      wanted[12 + i / shape[2] / shape[1] * strides[0] + i / shape[2] % shape[1] * strides[1] +
             i % shape[2] * strides[2]]++;
    gpuprim_array array = counting(12, 3, shape, strides);
    assert_ok(gpuprim_plan_compute_array(plan, &array, (const char *[]){"counts"}, &out, 1, NULL));
    assert_memory_equal(download(out, sizeof wanted), wanted, sizeof wanted);
  }
}

TEST(an_automatic_range_surveys_a_view) {
  gpuprim_plan *plan = plan_of("input.type=i16;histogram.bins=2;histogram.range=auto");
  gpuprim_array array = counting(2, 1, AXES(3), AXES(10));
  assert_ok(gpuprim_plan_survey_array(plan, &array, NULL));
  assert_ok(gpuprim_plan_update_array(plan, &array, NULL));
  assert_string_equal(text_of(finish(plan), "edges"), "2.0 12.0 22.0");
  assert_string_equal(text_of(finish(plan), "counts"), "1 2");
}

static void check_refusal(gpuprim_plan *plan, const gpuprim_array *bad, const char *part) {
  void *out = (void *)upload(allocate(16), 16, 0);
  assert_refused(gpuprim_plan_update_array(plan, bad, NULL), part);
  assert_refused(gpuprim_plan_compute_array(plan, bad, (const char *[]){"sum"}, &out, 1, NULL),
                 part);
}

TEST(a_bad_descriptor_is_refused_and_changes_nothing) {
  gpuprim_plan *plan = plan_of("input.type=i16;reduce");
  const gpuprim_array good = counting(0, 2, AXES(4, 6), NULL);
  assert_ok(gpuprim_plan_update_array(plan, &good, NULL));
  gpuprim_array bad;
#define REFUSED(member, value, part)                                                               \
  (bad = good, bad.member = (value), check_refusal(plan, &bad, part))
  REFUSED(data, NULL, "its data is NULL");
  REFUSED(data, (const char *)good.data + 1, "aligned");
  REFUSED(type, NULL, "type is NULL");
  REFUSED(type, "f31", "unknown type");
  REFUSED(type, "u16", "holds u16, but the plan is for i16");
  REFUSED(device, 3, "on GPU 3");
  REFUSED(device, backend() ? GPUPRIM_HOST : 0, "the CPU");
  REFUSED(rank, -1, "-1 axes");
  REFUSED(rank, 999, "999 axes");
  REFUSED(shape, NULL, "shape is NULL");
  REFUSED(shape, AXES(4, -6), "negative size");
  REFUSED(shape, AXES(INT64_MAX, INT64_MAX), "more elements than memory");
  REFUSED(strides, AXES(INT64_MAX, 1), "strides overflow");
  REFUSED(strides, AXES(1, INT64_MIN), "strides overflow");
  REFUSED(strides, AXES(-(1LL << 50), 1), "strides overflow");
  REFUSED(size, 0, "size");
  assert_refused(gpuprim_plan_update_array(plan, NULL, NULL), "array is NULL");
  assert_string_equal(text_of(finish(plan), "sum"), "276");
}

// As dlpack.h of DLPack 1.1 has it.
typedef struct {
  const void *data;
  int32_t device_type, device_id, ndim;
  uint8_t code, bits;
  uint16_t lanes;
  const int64_t *shape, *strides;
  uint64_t byte_offset;
} DLTensor;

TEST(a_dltensor_describes_an_array) {
  DLTensor tensor = {
      counting(0, 0, NULL, NULL).data, backend() ? 2 : 1, 0, 1, 0, 16, 1, AXES(3), AXES(2), 10};
  gpuprim_array array = {.size = sizeof array};
  assert_ok(gpuprim_array_from_dlpack(&array, &tensor));
  assert_string_equal(sum_and_argmax(plan_of("input.type=i16;reduce.ops=sum argmax"), array),
                      "21 2");
  static const struct {
    uint8_t code, bits;
    const char *type;
  } types[] = {{1, 64, "u64"}, {2, 16, "f16"},    {4, 16, "bf16"},
               {6, 8, "bool"}, {10, 8, "f8e4m3"}, {12, 8, "f8e5m2"}};
  EACH(known, types) {
    tensor.code = known->code;
    tensor.bits = known->bits;
    assert_ok(gpuprim_array_from_dlpack(&array, &tensor));
    assert_string_equal(array.type, known->type);
  }
  tensor.code = 5;
  assert_refused(gpuprim_array_from_dlpack(&array, &tensor), "type code 5");
  tensor.device_type = 10;
  assert_refused(gpuprim_array_from_dlpack(&array, &tensor), "neither on the CPU nor");
}
