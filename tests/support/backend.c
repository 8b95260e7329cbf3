#include "tests/support/backend.h"

#include "runtime/device.h"
#include "tests/support/oracle.h"
#include "tests/support/reading.h"

static gpuprim_device *device;

const char *backend_name(void) {
  const char *name = getenv("GPUPRIM_TEST_BACKEND");
  return name ? name : "cuda";
}

static void close_device(void) {
  if (gpuprim_device_close(device) != GPUPRIM_OK)
    abort();
}

gpuprim_device *backend(void) {
  if (!device && strcmp(backend_name(), "cpu") != 0) {
    assert_ok(gpuprim_device_open(&device, 0));
    atexit(close_device);
  }
  return device;
}

void need_kernels(void) {
  if (!backend())
    skip();
}

void need_real_gpu(void) {
  need_kernels();
  if (getenv("STANDIN_DEVICE"))
    skip();
}

void need_big_sizes(void) {
  if (!getenv("GPUPRIM_TEST_BIG"))
    skip();
}

bool is_sampled(size_t sum_of_indices) {
  return !backend() || is_exhaustive() || sum_of_indices % 3 == 0;
}

static void release_plan(void *plan) { assert_ok(gpuprim_plan_destroy(plan)); }
static void release_input(void *input) { gpuprim_input_close(input); }
static void release_result(void *result) { gpuprim_result_destroy(result); }

static void release_memory(void *memory) {
  assert_ok(device_enter(device));
  assert_ok(device_leave(device, memory_free(device, memory, OK)));
}

// The stand-in's compiler accepts things that NVRTC does not, so the CPU's run asks the real one:
// for each plan, or for every fourth.
static void check_that_it_compiles(const char *settings) {
  const char *architecture = getenv("GPUPRIM_TEST_COMPILE");
  gpuprim_device *described;
  gpuprim_plan *plan;
  static unsigned plans;
  if (!architecture || (plans++ % 4 && !is_exhaustive()))
    return;
  assert_ok(gpuprim_device_describe(&described, architecture));
  assert_ok(gpuprim_plan_create(&plan, config_of(settings), described, NULL));
  assert_ok(gpuprim_plan_destroy(plan));
  assert_ok(gpuprim_device_close(described));
}

gpuprim_plan *plan_of(const char *settings) {
  check_that_it_compiles(settings);
  gpuprim_plan *plan;
  assert_ok(gpuprim_plan_create(&plan, config_of(settings), backend(), NULL));
  return keep(plan, release_plan);
}

void *reserve(size_t bytes) {
  void *memory = NULL;
  assert_ok(device_enter(backend()));
  assert_ok(device_leave(device, memory_allocate(device, bytes, &memory)));
  return keep(memory, release_memory);
}

const char *upload(const void *data, size_t bytes, size_t offset) {
  char *copy = (char *)reserve(offset + bytes) + offset;
  assert_ok(device_enter(device));
  assert_ok(device_leave(device, memory_put(device, copy, data, bytes, NULL)));
  return copy;
}

void *download(const void *memory, size_t bytes) {
  void *copy = allocate(bytes);
  assert_ok(device_enter(backend()));
  assert_ok(device_leave(device, memory_fetch(device, copy, memory, bytes, NULL)));
  return copy;
}

const gpuprim_result *finish(gpuprim_plan *plan) {
  gpuprim_result *result;
  assert_ok(gpuprim_plan_finish(plan, NULL, &result));
  return keep(result, release_result);
}

const gpuprim_result *compute(gpuprim_plan *plan, Type type, const void *data, size_t count,
                              size_t offset_elements) {
  const char *copy = upload(data, count * type_size(type), offset_elements * type_size(type));
  assert_ok(gpuprim_plan_reset(plan));
  assert_ok(gpuprim_plan_survey(plan, copy, count, NULL));
  assert_ok(gpuprim_plan_update(plan, copy, count, NULL));
  return finish(plan);
}

void verify(const char *settings, const void *data, size_t count, const gpuprim_result *result) {
  if (!backend()) {
    check_by_oracle(settings, data, count, result);
    return;
  }
  gpuprim_plan *on_cpu;
  assert_ok(gpuprim_plan_create(&on_cpu, config_of(settings), NULL, NULL));
  assert_ok(gpuprim_plan_survey(keep(on_cpu, release_plan), data, count, NULL));
  assert_ok(gpuprim_plan_update(on_cpu, data, count, NULL));
  const gpuprim_result *reference = finish(on_cpu);
  if (gpuprim_result_compare(result, reference) != GPUPRIM_OK)
    FAIL_TEST("%.900s, %zu elements: %s", settings, count, gpuprim_error_message());
  assert_int_equal(info_of(result).left_out, info_of(reference).left_out);
}

const gpuprim_result *compute_verified(const char *settings, Type type, const void *data,
                                       size_t count, size_t offset_elements) {
  settings = format("input.type=%s;%s", type_name(type), settings);
  const gpuprim_result *result = compute(plan_of(settings), type, data, count, offset_elements);
  verify(settings, data, count, result);
  return result;
}

void *elements_of(Type type, const double *values, size_t count) {
  void *data = allocate(count * type_size(type));
  for (size_t i = 0; i < count; i++)
    set_bits_at(type, data, i,
                type_is_real(type) ? real_to_bits(type, values[i]) : (uint64_t)(Wide)values[i]);
  return data;
}

void *random_elements(Type type, size_t count) {
  void *data = allocate(count * type_size(type));
  for (size_t i = 0; i < count; i++)
    set_bits_at(type, data, i,
                type_is_real(type) ? real_to_bits(type, 1 / (0.01 + random_share()) - 5)
                                   : random_bits());
  return data;
}

static const gpuprim_result *run(const char *settings, bool is_verified, unsigned repeat) {
  const gpuprim_config *config = config_of(settings);
  gpuprim_input *input;
  gpuprim_plan *plan;
  gpuprim_result *result;
  assert_ok(gpuprim_input_open(&input, config, NULL, 0));
  assert_ok(gpuprim_plan_create(&plan, config, backend(), keep(input, release_input)));
  gpuprim_run_options options = {sizeof options, .verify = is_verified, repeat, .preview = 20};
  if (gpuprim_plan_run(keep(plan, release_plan), input, &options, &result) != GPUPRIM_OK)
    FAIL_TEST("%s: %s", settings, gpuprim_error_message());
  keep(result, release_result);
  if (is_verified && !backend() && input->parts.count) {
    Text data = {0};
    assert_ok(read_span(input->chosen, &data));
    verify(settings, data.data, info_of(result).elements, result);
  }
  return result;
}

const gpuprim_result *run_verified(const char *settings, unsigned repeat) {
  return run(settings, true, repeat);
}

const gpuprim_result *run_unverified(const char *settings) { return run(settings, false, 0); }

gpuprim_result_info info_of(const gpuprim_result *result) {
  gpuprim_result_info info = {.size = sizeof info};
  assert_ok(gpuprim_result_get_info(result, &info));
  return info;
}

gpuprim_field field_of(const gpuprim_result *result, const char *name) {
  gpuprim_field field = {.size = sizeof field};
  assert_ok(gpuprim_result_find_field(result, name, &field));
  return field;
}

const char *text_of(const gpuprim_result *result, const char *name) {
  gpuprim_field field = field_of(result, name);
  Text joined = {0};
  for (uint64_t i = 0; i < field.length; i++) {
    char text[GPUPRIM_NUMBER_BYTES];
    assert_ok(gpuprim_field_format(&field, i, text));
    text_printf(&joined, "%s%s", i ? " " : "", text);
  }
  return keep(joined.data, free);
}
