#include "host/engine/tuning_record.h"

#include "host/base/names.h"
#include "host/engine/op.h"
#include "host/engine/sources.h"
#include "runtime/cache.h"
#include "runtime/files.h"

#include <ctype.h>
#include <inttypes.h>
#include <unistd.h>

enum { SMALLEST_CLASS = 1 << 16, LARGEST_CLASS = 1 << 28, CLASS_STEP = 4 };

static void describe_size(uint64_t bytes, Text *work) {
  uint64_t least = 0;
  for (uint64_t next = SMALLEST_CLASS; next <= MIN(bytes, LARGEST_CLASS); next *= CLASS_STEP)
    least = next;
  text_printf(work, "; size: from %" PRIu64 " KiB\n", least >> 10);
}

// Numbers are arguments of the kernels, so one record serves them all: each stands as a #.
static void describe_text(const char *text, Text *work) {
  for (const char *at = text; *at;) {
    size_t length = strspn(at, NAME_LETTERS ".");
    bool is_number = length && (isdigit((unsigned char)*at) || *at == '.');
    if (is_number && strchr("eE", at[length - 1]) && at[length] && strchr("+-", at[length]))
      length += 1 + strspn(at + length + 1, NAME_LETTERS);
    if (is_number || length)
      text_append(work, is_number ? "#" : at, is_number ? 1 : length);
    else
      text_append(work, at, (unsigned char)*at > ' ' && *at != '-');
    at += MAX(length, 1);
  }
}

static void describe_options(const Job *job, Text *work) {
  Heading heading = {&job->op->section, ""};
  text_printf(work, "; work: %s of %s, channels %u", heading.section->name, type_name(job->type),
              MAX(job->channels, 1));
  for (const Option *option = heading.section->options; option->name; option++) {
    const Setting *setting = config_find_under(job->config, &heading, option->name);
    if (!setting || option->is_incidental || setting->value.is_auto)
      continue;
    text_printf(work, ", %s ", option->name);
    if (option->kind == OPTION_COUNT || option->kind == OPTION_WORD || option->kind == OPTION_WORDS)
      text_printf(work, "%" PRIu64, setting->value.count);
    else
      describe_text(setting->text, work);
  }
  for (unsigned i = 0; job_has_operands(job) && i < job->input.variables.count; i++)
    text_printf(work, ", input %s", type_name(job->input.variables.types[i]));
  for (const Setting *each = job->config->settings; each; each = each->next)
    if (each->option && (each->section == &fields_section || each->section == job->op->companion) &&
        !each->option->is_incidental) {
      text_printf(work, ", %s ", each->section == &fields_section ? "field" : each->key);
      if (each->option->kind == OPTION_COUNT)
        text_printf(work, "%" PRIu64, each->value.count);
      else
        describe_text(each->text, work);
    }
  text_printf(work, "\n");
}

static void describe_kernels(const Job *job, Text *work) {
  Text sources = {0};
  for (const KernelSource *source = kernel_sources; source->name; source++)
    if (strstr(source->name, job->op->section.name) == source->name ||
        (job_has_quantiles(job) && strstr(source->name, "quantile") == source->name))
      text_printf(&sources, "%s", (const char *)source->text);
  text_printf(work, "; kernels: ");
  cache_append_hash(work, &sources);
  text_printf(work, "\n");
  work->failed |= sources.failed;
  text_free(&sources);
}

// `work` gets the record's first lines, whose hash names its file.
static Status locate(const Job *job, const char *device, Text *work, Text *path) {
  const char *primitive = job->op->section.name;
  text_printf(work, "; device: %s\n", device);
  describe_options(job, work);
  if (job_has_groups(job) || job_reads_axes(job))
    text_printf(work, "; groups: %s\n", job->input.groups);
  describe_size(job->work_bytes, work);
  describe_kernels(job, work);
  cache_find_folder(path);
  TRY(text_check(path));
  if (!path->size)
    return FAIL(FAILED, "there is no folder for the tuning record: set GPUPRIM_CACHE_DIR or HOME");
  text_printf(path, "/%s-", primitive);
  cache_append_hash(path, work);
  text_printf(path, ".tuning");
  TRY(text_check(work));
  return text_check(path);
}

Config *record_read(const Job *job, const char *device) {
  Text work = {0}, path = {0};
  Config *record = NULL;
  if (locate(job, device, &work, &path) == OK && access(path.data, F_OK) == 0 &&
      config_create(job->config->schema, &record) == OK && config_read(record, path.data) != OK) {
    config_destroy(record);
    record = NULL;
  }
  text_free(&work);
  text_free(&path);
  return record;
}

static Status publish(const Job *job, Text *record, const Text *path) {
  text_printf(record, "\n[gpuprim]\nversion = 1\n\n[kernel]\n");
  for (size_t i = 0; i < TUNING_KEYS; i++)
    text_printf(record, "%s = %s\n", kernel_section.options[i].name,
                job_tuning_text(job, i, tuning_at(&job->tuning, i)).text);
  TRY(text_check(record));
  char *slash = strrchr(path->data, '/');
  *slash = '\0';
  int error = folder_create(path->data);
  *slash = '/';
  error = error ? error : file_publish(path->data, record);
  return error ? FAIL(FAILED, "cannot write the tuning record %s: %s", path->data, strerror(error))
               : OK;
}

Status record_write(const Job *job, const char *device, Text *path) {
  Text record = {0};
  Status status = locate(job, device, &record, path);
  if (status == OK)
    status = publish(job, &record, path);
  text_free(&record);
  return status;
}

Status record_list(Schema schema, const char *folder, Strings *paths) {
  for (; *schema; schema++) {
    if (!(*schema)->is_op)
      continue;
    Text pattern = {0};
    text_printf(&pattern, "%s-", (*schema)->name);
    for (int digit = 0; digit < HASH_DIGITS; digit++)
      text_printf(&pattern, "[0-9a-f]");
    text_printf(&pattern, ".tuning");
    if (!pattern.failed)
      folder_match(folder, pattern.data, paths);
    paths->failed |= pattern.failed;
    text_free(&pattern);
  }
  return strings_check(paths);
}
