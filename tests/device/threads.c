// Threads that share a device and a config, each with plans of its own. ThreadSanitizer runs this.
#include "tests/support/backend.h"

#include <pthread.h>

enum { THREADS = 4, COUNT = 5000 };

typedef struct {
  gpuprim_device *device;
  const gpuprim_config *shared, *own;
  const void *data;
  uint64_t count;
  char totals[2][GPUPRIM_NUMBER_BYTES], refusal[256];
} Task;

static void sum_into(const Task *task, const gpuprim_config *config, char *text) {
  gpuprim_plan *plan;
  gpuprim_result *result = NULL;
  gpuprim_field field = {.size = sizeof field};
  if (gpuprim_plan_create(&plan, config, task->device, NULL) ||
      gpuprim_plan_update(plan, task->data, task->count, NULL) ||
      gpuprim_plan_finish(plan, NULL, &result) || gpuprim_result_get_field(result, 0, &field) ||
      gpuprim_field_format(&field, 0, text))
    snprintf(text, GPUPRIM_NUMBER_BYTES, "%s", gpuprim_error_message());
  gpuprim_result_destroy(result);
  if (gpuprim_plan_destroy(plan) != GPUPRIM_OK)
    *text = '\0';
}

static void *work(void *context) {
  Task *task = context;
  gpuprim_config *config;
  if (gpuprim_config_create(&config) ||
      gpuprim_config_set(config, "histogram.bins", task->refusal) != GPUPRIM_INVALID)
    return NULL;
  gpuprim_config_destroy(config);
  for (int round = 0; round < 3; round++) {
    sum_into(task, task->shared, task->totals[0]);
    sum_into(task, task->own, task->totals[1]);
  }
  snprintf(task->refusal, sizeof task->refusal, "%s", gpuprim_error_message());
  return NULL;
}

TEST(separate_plans_compile_and_run_at_once) {
  float halves[COUNT];
  for (size_t i = 0; i < COUNT; i++)
    halves[i] = 0.5F;
  const void *data = upload(halves, sizeof halves, 0);
  const gpuprim_config *shared = config_of("input.type=f32;reduce;kernel.block_threads=64");
  Task tasks[THREADS];
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) {
    tasks[i] =
        (Task){backend(), shared, config_of(format("input.type=f32;reduce.map=x * %d.0", 2 * i)),
               data, .count = COUNT - 2 * i};
    snprintf(tasks[i].refusal, sizeof tasks[i].refusal, "thread%d", i);
    assert_int_equal(pthread_create(&threads[i], NULL, work, &tasks[i]), 0);
  }
  for (int i = 0; i < THREADS; i++)
    assert_int_equal(pthread_join(threads[i], NULL), 0);
  for (int i = 0; i < THREADS; i++) {
    assert_string_equal(tasks[i].totals[0], format("%d.0", COUNT / 2 - i));
    assert_string_equal(tasks[i].totals[1], format("%d.0", i * (COUNT - 2 * i)));
    assert_contains(tasks[i].refusal, format("histogram.bins = thread%d", i));
  }
}
