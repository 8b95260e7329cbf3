#include "tools/cli/report.h"

#include "tools/cli/field_text.h"
#include "tools/cli/json.h"
#include "tools/cli/summary.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <xxhash.h>

static gpuprim_status json_plan(HeldOutput *held, const Report *report, PlanText *last) {
  uint64_t state = 1 + report->reuses_plan;
  for (size_t i = 0; i < gpuprim_plan_kernel_count(report->plan); i++) {
    gpuprim_kernel_info kernel = {.size = sizeof kernel};
    CHECK(gpuprim_plan_get_kernel(report->plan, i, &kernel));
    const uint64_t facts[] = {(uintptr_t)kernel.macros, kernel.grid, kernel.dynamic_shared_bytes,
                              state};
    state = XXH3_64bits(facts, sizeof facts);
  }
  if (state == last->state) {
    held_repeat(held, last->passage);
    return GPUPRIM_OK;
  }
  long begin = ftell(held->text);
  CLI_TRY(json_kernels(held->text, &report->plan, 1, report->reuses_plan));
  CLI_TRY(json_settings(held->text, report->plan));
  *last = (PlanText){{begin, ftell(held->text)}, state};
  return GPUPRIM_OK;
}

// As %.3f, which is slow to print a real.
static void json_time(FILE *out, const char *before, double time) {
  uint64_t thousandths = (uint64_t)llround(1e3 * fmax(time, 0));
  fprintf(out, "%s%" PRIu64 ".%03" PRIu64, before, thousandths / 1000, thousandths % 1000);
}

gpuprim_status report_json(HeldOutput *held, const Report *report, PlanText *last) {
  FILE *out = held->text;
  fputc('{', out);
  if (report->input) {
    CLI_TRY(json_string(out, "\"input\": ", report->input));
    fputs(", ", out);
  }
  if (report->options->team)
    fprintf(out, "\"ranks\": %u, ", report->options->team->ranks);
  fprintf(out, "\"primitive\": \"%s\", \"backend\": \"%s\"", report->info.primitive,
          report->device ? "cuda" : "cpu");
  CLI_TRY(json_string(out, ", \"device\": ", gpuprim_device_name(report->device)));
  const gpuprim_result_info *info = &report->info;
  CLI_TRY(json_input(out, info->files, info->file_count, info->generated));
  fprintf(out, ", \"type\": \"%s\", \"n\": %" PRIu64, info->type, info->elements);
  if (info->left_out != UINT64_MAX)
    fprintf(out, ", \"left_out\": %" PRIu64, info->left_out);
  fputs(", \"result\": ", out);
  CLI_TRY(json_fields(out, report->result, false));
  CLI_TRY(json_times(out, report->result));
  CLI_TRY(json_checks(out, report->result));
  fprintf(out, ", \"verified\": %s, ",
          !report->options->verify ? "null"
          : report->agrees         ? "true"
                                   : "false");
  if (*report->info.warning) {
    CLI_TRY(json_string(out, "\"warning\": ", report->info.warning));
    fputs(", ", out);
  }
  if (report->options->verify) {
    fputs("\"tolerances\": ", out);
    CLI_TRY(json_fields(out, report->result, true));
    fputs(", ", out);
  }
  CLI_TRY(json_plan(held, report, last));
  fputs(", \"timing\": {", out);
  if (report->previous_us > 0)
    fprintf(out, "\"previous_kernel_us\": %.3f, ", report->previous_us);
  json_time(out, "\"compile_ms\": ", report->compile_ms);
  json_time(out, ", \"kernel_us\": ", report->info.kernel_us);
  json_time(out, ", \"driver_ms\": ", report->driver_ms);
  json_time(out, ", \"total_ms\": ", report->total_ms);
  fputs("}}\n", out);
  return GPUPRIM_OK;
}

gpuprim_status report_json_unread(FILE *out, const gpuprim_part_info *part) {
  CLI_TRY(json_string(out, "{\"input\": ", part->name));
  CLI_TRY(json_string(out, ", \"result\": null, \"warning\": ", part->unread));
  fputs("}\n", out);
  return GPUPRIM_OK;
}

gpuprim_status report_field(FILE *out, const Report *report) {
  gpuprim_field field;
  CLI_TRY(field_for_flag(report->result, &report->info, "print", report->view->print, &field));
  field_print_alone(out, &field);
  return GPUPRIM_OK;
}

static gpuprim_status print_verdict(FILE *out, const Report *report) {
  bool is_custom = strcmp(report->info.primitive, "custom") == 0, exact = !is_custom;
  fprintf(out, LABEL "%s %s", "verified", report->agrees ? "equal to" : "NO: differs from",
          is_custom ? "what is expected" : "the CPU reference");
  for (size_t i = 0; i < report->info.field_count; i++) {
    gpuprim_field field = {.size = sizeof field};
    CHECK(gpuprim_result_get_field(report->result, i, &field));
    if (field.tolerance > 0)
      fprintf(out, ", %s within %.2g", field.name, field.tolerance);
    exact &= field.tolerance == 0;
  }
  fputs(exact && report->agrees ? ", bit for bit\n" : "\n", out);
  return GPUPRIM_OK;
}

static gpuprim_status print_kernels(FILE *out, const Report *report) {
  for (size_t i = 0; i < gpuprim_plan_kernel_count(report->plan); i++) {
    gpuprim_kernel_info kernel = {.size = sizeof kernel};
    CHECK(gpuprim_plan_get_kernel(report->plan, i, &kernel));
    fprintf(out, LABEL "%s: %u blocks of %u threads, %s launch, cache %s",
            kernel.helper ? "helper" : "kernel", kernel.name, kernel.grid, kernel.block,
            kernel.cooperative ? "cooperative" : "plain", kernel.cache);
    if (kernel.compile_ms > 0)
      fprintf(out, " (compiled in %s)", cli_duration(1e3 * kernel.compile_ms).text);
    fputc('\n', out);
    if (kernel.ptx_path && !kernel.helper)
      fprintf(out, LABEL "%s\n", "ptx", kernel.ptx_path);
  }
  return GPUPRIM_OK;
}

static gpuprim_status print_settings(FILE *out, const gpuprim_plan *plan) {
  static const char *const origins[][2] = {{"config", "from the config"},
                                           {"set", "from the command line"},
                                           {"tuned", "as tuned"},
                                           {"default", "by default"}};
  const char *label = "settings";
  for (size_t kind = 0; kind < sizeof origins / sizeof *origins; kind++) {
    bool any = false;
    for (size_t i = 0; i < gpuprim_plan_setting_count(plan); i++) {
      gpuprim_setting_info setting = {.size = sizeof setting};
      CHECK(gpuprim_plan_get_setting(plan, i, &setting));
      if (strcmp(setting.origin, origins[kind][0]) != 0)
        continue;
      if (!any)
        fprintf(out, LABEL "%s:", label, origins[kind][1]);
      fprintf(out, "%s %s %s", any ? "," : "", setting.key, setting.value);
      any = true;
      label = "";
    }
    fputs(any ? "\n" : "", out);
  }
  return GPUPRIM_OK;
}

void report_place(FILE *out, const gpuprim_device *device, const gpuprim_team *team) {
  fputs(device ? gpuprim_device_name(device) : "the CPU", out);
  if (team)
    fprintf(out, ", as rank 0 of %u", team->ranks);
}

gpuprim_status report_summary(FILE *out, const Report *report) {
  const gpuprim_result_info *info = &report->info;
  fprintf(out, "%s of %" PRIu64 " %s on ", info->primitive, info->elements, info->type);
  report_place(out, report->device, report->options->team);
  fputc('\n', out);
  // The name of a file's one chosen part also says which tensor or column that is.
  bool is_one_part = info->file_count == 1 && !info->generated && report->part.name &&
                     gpuprim_input_part_count(report->view->input) == 1;
  summary_input(out, is_one_part ? &report->part.name : info->files, info->file_count,
                info->generated);
  summary_left_out(out, info);
  fputc('\n', out);
  CLI_TRY(summary_fields(out, report));
  fputc('\n', out);
  CLI_TRY(summary_checks(out, report));
  if (report->options->verify)
    CLI_TRY(print_verdict(out, report));
  CLI_TRY(print_kernels(out, report));
  CLI_TRY(print_settings(out, report->plan));
  fprintf(out, LABEL "%s", "time", cli_duration(info->kernel_us).text);
  if (info->kernel_us > 0 && info->bytes)
    fprintf(out, ", %.1f GB/s", 1e-3 * (double)info->bytes / info->kernel_us);
  if (info->kernel_us > 0)
    fprintf(out, ", %.3g samples/s", 1e6 * (double)info->elements / info->kernel_us);
  if (report->options->repeat)
    fprintf(out, " (median of %u)", report->options->repeat);
  fprintf(out, "; %s in all", cli_duration(1e3 * report->total_ms).text);
  if (report->device)
    fprintf(out, ", with %s to start the driver", cli_duration(1e3 * report->driver_ms).text);
  fputc('\n', out);
  if (report->previous_us > 0)
    fprintf(out, LABEL "%+.1f%% in time, from %s\n", "change",
            100 * (info->kernel_us / report->previous_us - 1),
            cli_duration(report->previous_us).text);
  return GPUPRIM_OK;
}
