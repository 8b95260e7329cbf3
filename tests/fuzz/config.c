// A config's syntax and values, then what each primitive and the tuner make of them.
#include "tests/fuzz/target.h"

#include "host/engine/job.h"
#include "host/io/generator.h"
#include "host/tuner/space.h"

enum { MOST_SEARCH_BYTES = 60 }; // more may be a legal 100,000 combinations, which take seconds

static bool has_small_search(const Config *config) {
  size_t bytes = 0;
  for (const Setting *each = config->settings; each; each = each->next)
    bytes += each->section == &search_section && each->option ? strlen(each->text) : 0;
  return bytes && bytes <= MOST_SEARCH_BYTES;
}

static void use(Config *config) {
  // No file that the fuzzer names is opened.
  if (config_find(config, "custom.source"))
    INSIST(gpuprim_config_set(config, "custom.source", "kernel.ptx") == OK);
  Job job;
  Space space = {0};
  PartList parts = {0};
  bool is_sound = accepted(job_create(&job, config, NULL, NULL, LAST_STAGE));
  if (is_sound && config_find(config, "input.generate"))
    accepted(generator_open(&parts, config, job.type, 1));
  if (is_sound && has_small_search(config))
    accepted(space_create(&space, &job, 2));
  for (size_t i = 0; i < parts.count; i++)
    part_free(&parts.items[i]);
  free(parts.items);
  space_free(&space);
  job_free(&job);
}

// What gpuprim-tune --write puts in must be read back.
static void rewrite(const Config *read) {
  Config *config;
  if (!accepted(config_rewrite(read, (const char *[]){"kernel.block_threads"},
                               (const char *[]){"96"}, 1)))
    return;
  INSIST(gpuprim_config_read(&config, "a.ini") == OK);
  INSIST(config_count(config, "kernel.block_threads", 0) == 96);
  gpuprim_config_destroy(config);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  Config *config;
  put_file("a.ini", bytes, size);
  if (accepted(gpuprim_config_read(&config, "a.ini"))) {
    use(config);
    rewrite(config);
  }
  gpuprim_config_destroy(config);
  return 0;
}
