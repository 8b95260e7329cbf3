#include "host/io/output/output.h"
#include "tests/support/harness.h"

static gpuprim_result *histogram_of(const char *bins, const char *bytes) {
  gpuprim_plan *plan;
  gpuprim_result *result;
  assert_ok(gpuprim_plan_create(&plan, config_of(format("input.type=u8;histogram.bins=%s", bins)),
                                NULL, NULL));
  assert_ok(gpuprim_plan_update(plan, bytes, strlen(bytes), NULL));
  assert_ok(gpuprim_plan_finish(plan, NULL, &result));
  assert_ok(gpuprim_plan_destroy(plan));
  return result;
}

TEST(comparing_names_the_first_difference) {
  gpuprim_result *results[] = {histogram_of("4", "\1\2"), histogram_of("4", "\2\1"),
                               histogram_of("4", "\1\3"), histogram_of("5", "\1\2")};
  assert_ok(gpuprim_result_compare(results[0], results[1]));
  assert_int_equal(gpuprim_result_compare(results[0], results[2]), GPUPRIM_MISMATCH);
  assert_contains(gpuprim_error_message(), "counts[2] is 1, but the reference gives 0");
  assert_int_equal(gpuprim_result_compare(results[0], results[3]), GPUPRIM_MISMATCH);
  EACH(result, results) { gpuprim_result_destroy(*result); }
}

TEST(a_shorter_struct_is_not_overrun) {
  gpuprim_result *result = histogram_of("4", "\1");
  gpuprim_result_info info = {.size = offsetof(gpuprim_result_info, bytes), .bytes = 77};
  assert_ok(gpuprim_result_get_info(result, &info));
  assert_int_equal(info.elements, 1);
  assert_int_equal(info.bytes, 77);
  assert_refused(gpuprim_result_get_info(result, &(gpuprim_result_info){0}), "size");
  gpuprim_result_destroy(result);
}

TEST(a_field_has_no_value_past_its_last) {
  gpuprim_result *result = histogram_of("4", "\3\3");
  gpuprim_field counts = {.size = sizeof counts};
  char text[GPUPRIM_NUMBER_BYTES];
  assert_ok(gpuprim_result_find_field(result, "counts", &counts));
  assert_ok(gpuprim_field_format(&counts, 3, text));
  assert_string_equal(text, "2");
  assert_refused(gpuprim_field_format(&counts, 4, text), "the field has 4");
  gpuprim_result_destroy(result);
}

TEST(an_output_is_committed_once) {
  gpuprim_output *output;
  gpuprim_plan *plan;
  gpuprim_result *result;
  const gpuprim_config *config = config_of("sobol.points=2;sobol.dimensions=1");
  assert_ok(gpuprim_output_open(&output, "x.csv", config, NULL));
  assert_ok(gpuprim_plan_create(&plan, config, NULL, NULL));
  gpuprim_run_options options = {.size = sizeof options, .output = output};
  assert_ok(gpuprim_plan_run(plan, NULL, &options, &result));
  assert_ok(gpuprim_output_commit(output));
  assert_refused(gpuprim_output_commit(output), "already committed");
  gpuprim_result_destroy(result);
  gpuprim_output_close(output);
  assert_ok(gpuprim_plan_destroy(plan));
}

TEST(an_output_that_a_run_left_unfinished_is_not_committed) {
  gpuprim_output *output;
  assert_ok(gpuprim_output_open(&output, "x.csv", config_of("sobol.points=2"), NULL));
  assert_ok(output_begin(output, false));
  assert_refused(gpuprim_output_commit(output), "a run failed");
  gpuprim_output_close(output);
  assert_null(fopen("x.csv", "r"));
}

TEST(misuse_is_an_error) {
  gpuprim_plan *plan;
  assert_refused(gpuprim_plan_create(&plan, NULL, NULL, NULL), "config is NULL");
  assert_refused(gpuprim_plan_create(&plan, config_of("input.type=u8"), NULL, NULL), "[histogram]");
  assert_refused(gpuprim_plan_create(&plan, config_of("histogram.bins=4"), NULL, NULL),
                 "type = u8");
  assert_null(plan);

  uint32_t data[2] = {0};
  assert_ok(gpuprim_plan_create(&plan, config_of("input.type=u32;histogram.bins=4"), NULL, NULL));
  assert_refused(gpuprim_plan_update(plan, (char *)data + 1, 1, NULL), "aligned");
  assert_refused(gpuprim_plan_update(plan, data, UINT64_MAX / 2, NULL), "more than memory");
  assert_refused(gpuprim_plan_update(plan, NULL, 1, NULL), "data is NULL");
  assert_ok(gpuprim_plan_destroy(plan));
}

TEST(a_plan_without_a_gpu_compiles_but_does_not_run) {
  gpuprim_device *device;
  gpuprim_plan *plan;
  gpuprim_kernel_info kernel = {.size = sizeof kernel};
  assert_ok(gpuprim_device_describe(&device, "sm_80"));
  assert_ok(gpuprim_plan_create(&plan, config_of("input.type=u8;histogram.bins=4"), device, NULL));
  assert_ok(gpuprim_plan_get_kernel(plan, 0, &kernel));
  assert_contains(kernel.ptx, ".target sm_80");
  assert_refused(gpuprim_plan_update(plan, "", 1, NULL), "only compiles");
  assert_ok(gpuprim_plan_destroy(plan));
  assert_ok(gpuprim_device_close(device));
}

TEST(a_config_tells_what_it_reads) {
  gpuprim_config *config = config_of("reduce.where=y > A;reduce.offsets=starts;define.A=2");
  gpuprim_config_info info = {.size = sizeof info};
  assert_ok(gpuprim_config_get_info(config, &info));
  assert_string_equal(info.primitive, "reduce");
  assert_string_equal(info.inputs, "x y starts");
  assert_string_equal(gpuprim_config_get(config, "Reduce.WHERE"), "y > A");
  assert_null(gpuprim_config_get(config, "reduce.map"));
  assert_null(gpuprim_config_get(config, "nonsense"));
}

static int at_the_second_ask(void *asks) { return ++*(int *)asks == 2; }

TEST(a_run_of_hours_can_be_interrupted) {
  gpuprim_plan *plan;
  gpuprim_result *result;
  int asks = 0;
  assert_ok(gpuprim_plan_create(
      &plan, config_of("integrate.f=sum(x[i]);integrate.dimensions=64;integrate.points=2^32"), NULL,
      NULL));
  gpuprim_interrupt_when(at_the_second_ask, &asks);
  gpuprim_status status = gpuprim_plan_run(plan, NULL, NULL, &result);
  gpuprim_interrupt_when(NULL, NULL);
  assert_int_equal(status, GPUPRIM_INTERRUPTED);
  assert_int_equal(asks, 2);
  assert_null(result);
  assert_ok(gpuprim_plan_set(plan, "integrate.points", "4"));
  assert_ok(gpuprim_plan_run(plan, NULL, NULL, &result));
  gpuprim_result_destroy(result);
  assert_ok(gpuprim_plan_destroy(plan));
}
