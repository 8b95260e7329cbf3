// gpuprim-inspect: compiles a config's kernels through the cache, and shows them.
#include "tools/cli/disassemble.h"
#include "tools/cli/json.h"
#include "tools/cli/summary.h"
#include "tools/cli/watch.h"

#include <inttypes.h>
#include <string.h>

static struct {
  const char *architectures[MOST_REPEATS], *source, *ptx, *sass, *watch;
  size_t architecture_count;
} flags;

static const Program program = {
    "gpuprim-inspect",
    "CONFIG [INPUT...]",
    "Compiles the config's kernels through the cache, and prints their macros, resources and "
    "paths.\n"
    "INPUT only gives the element type.",
    .flags =
        (const Flag[]){
            {"arch", "sm_90", "compile for this architecture, without a GPU; repeatable",
             .value = flags.architectures, .count = &flags.architecture_count},
            {"source", NULL, "print the source, as compiled", .value = &flags.source},
            {"ptx", NULL, "print the PTX", .value = &flags.ptx},
            {"sass", NULL, "print the machine code; needs nvdisasm", .value = &flags.sass},
            {"lines", NULL, "with the source's line numbers in the PTX",
             .config_key = "kernel.line_info"},
            {"watch", NULL, "compile again whenever the config or a file it names is saved",
             .value = &flags.watch},
            {0},
        },
};

// A device and a plan for each architecture.
typedef struct {
  gpuprim_input *input;
  gpuprim_device *devices[MOST_REPEATS];
  gpuprim_plan *plans[MOST_REPEATS];
  size_t count;
} Inspection;

static gpuprim_status describe_devices(Inspection *inspection, const char *list) {
  do {
    char name[64];
    size_t length = strcspn(list, ", ");
    snprintf(name, sizeof name, "%.*s", (int)length, list);
    if (inspection->count == MOST_REPEATS)
      return CLI_FAIL(GPUPRIM_INVALID, "name %d architectures at most", MOST_REPEATS);
    CHECK(gpuprim_device_describe(&inspection->devices[inspection->count++], name));
    list += length + strspn(list + length, ", ");
  } while (*list);
  return GPUPRIM_OK;
}

static gpuprim_status open_devices(const Command *command, Inspection *inspection) {
  for (size_t i = 0; i < flags.architecture_count; i++)
    CLI_TRY(describe_devices(inspection, flags.architectures[i]));
  if (inspection->count)
    return GPUPRIM_OK;
  gpuprim_status status =
      gpuprim_device_open(&inspection->devices[inspection->count++], command->device);
  if (status == GPUPRIM_NO_GPU)
    return CLI_FAIL(status, "%s; to compile without a GPU, add --arch sm_90",
                    gpuprim_error_message());
  return cli_check(GPUPRIM_OK, status);
}

// Until it has a shape, a plan for groups, fields, weights or ranks has at most the kernel of a
// first pass.
static bool lacks_its_kernel(const gpuprim_plan *plan) {
  gpuprim_kernel_info first = {.size = sizeof first};
  return gpuprim_plan_get_kernel(plan, 0, &first) != GPUPRIM_OK || first.helper ||
         strstr(first.name, "_extent");
}

// Their kernels depend on the shape. A plan for a GPU waits for data, and one for its architecture
// does not.
static gpuprim_status compile_groups(const Command *command, Inspection *inspection, size_t i) {
  gpuprim_device_info info = {.size = sizeof info};
  CHECK(gpuprim_device_get_info(inspection->devices[i], &info));
  if (info.multiprocessors) {
    char architecture[16];
    snprintf(architecture, sizeof architecture, "sm_%d", info.architecture);
    gpuprim_status status = cli_check(GPUPRIM_OK, gpuprim_plan_destroy(inspection->plans[i]));
    inspection->plans[i] = NULL;
    CLI_TRY(status);
    status = cli_check(GPUPRIM_OK, gpuprim_device_close(inspection->devices[i]));
    inspection->devices[i] = NULL;
    CLI_TRY(status);
    CHECK(gpuprim_device_describe(&inspection->devices[i], architecture));
    CHECK(gpuprim_plan_create(&inspection->plans[i], command->config, inspection->devices[i],
                              inspection->input));
  }
  if (lacks_its_kernel(inspection->plans[i]))
    return CLI_FAIL(GPUPRIM_INVALID,
                    "the kernels for groups depend on the input's shape: name one array that "
                    "has the config's axes, or give input.shape in full");
  return GPUPRIM_OK;
}

static gpuprim_status compile(const Command *command, Inspection *inspection) {
  // The config's own input need not be at hand: input.type then stands in for it.
  gpuprim_status opened = gpuprim_input_open(&inspection->input, command->config, command->inputs,
                                             command->input_count);
  if (command->input_count)
    CHECK(opened);
  CLI_TRY(open_devices(command, inspection));
  bool warned = false;
  for (size_t i = 0; i < inspection->count; i++) {
    CHECK(gpuprim_plan_create(&inspection->plans[i], command->config, inspection->devices[i],
                              inspection->input));
    if (gpuprim_plan_has_groups(inspection->plans[i]) || lacks_its_kernel(inspection->plans[i]))
      CLI_TRY(compile_groups(command, inspection, i));
    cli_warn(gpuprim_plan_warning(inspection->plans[i]));
    if (flags.watch)
      CLI_TRY(watch_headers(inspection->plans[i]));
    CLI_TRY(summary_cache(inspection->plans[i], &(double){0}, &warned));
  }
  return GPUPRIM_OK;
}

static void print_facts(FILE *out, const gpuprim_kernel_info *kernel) {
  fprintf(out, LABEL "%s for sm_%d, %s launch, cache %s\n", "kernel", kernel->name,
          kernel->architecture, kernel->cooperative ? "cooperative" : "plain", kernel->cache);
  fprintf(out, LABEL "%u a thread\n", "registers", kernel->registers);
  fprintf(out, LABEL "%u bytes stored, %u loaded; %u of stack\n", "spills",
          kernel->spill_store_bytes, kernel->spill_load_bytes, kernel->stack_bytes);
  fprintf(out, LABEL "%u bytes static, %u dynamic\n", "shared", kernel->static_shared_bytes,
          kernel->dynamic_shared_bytes);
  if (kernel->source_path)
    fprintf(out, LABEL "%s\n" LABEL "%s\n" LABEL "%s\n", "source", kernel->source_path, "ptx",
            kernel->ptx_path, "cubin", kernel->cubin_path);
  fprintf(out, "\n%s\n", kernel->macros);
}

static gpuprim_status print_json(FILE *out, const Inspection *inspection) {
  fputc('{', out);
  CLI_TRY(
      json_kernels(out, (const gpuprim_plan *const *)inspection->plans, inspection->count, false));
  CLI_TRY(json_settings(out, inspection->plans[0]));
  fprintf(out, ", \"workspace_bytes\": %" PRIu64 "}\n",
          gpuprim_plan_workspace_bytes(inspection->plans[0]));
  return GPUPRIM_OK;
}

static gpuprim_status print(FILE *out, const gpuprim_plan *plan) {
  for (size_t i = 0; i < gpuprim_plan_kernel_count(plan); i++) {
    gpuprim_kernel_info kernel = {.size = sizeof kernel};
    CHECK(gpuprim_plan_get_kernel(plan, i, &kernel));
    if (kernel.helper)
      continue;
    const char *text = flags.source ? kernel.source : flags.ptx ? kernel.ptx : NULL;
    if (text && !*text)
      return CLI_FAIL(GPUPRIM_INVALID, "kernel %s came ready, without that text", kernel.name);
    if (flags.sass)
      CLI_TRY(disassemble(out, &kernel));
    else if (text)
      fputs(text, out);
    else
      print_facts(out, &kernel);
  }
  return GPUPRIM_OK;
}

static gpuprim_status inspect(Command *command) {
  Inspection inspection = {0};
  gpuprim_status status = compile(command, &inspection);
  if (status == GPUPRIM_OK && command->json)
    status = print_json(command->out, &inspection);
  gpuprim_input_close(inspection.input);
  for (size_t i = 0; i < inspection.count; i++) {
    if (status == GPUPRIM_OK && !command->json)
      status = print(command->out, inspection.plans[i]);
    status = cli_check(status, gpuprim_plan_destroy(inspection.plans[i]));
    status = cli_check(status, gpuprim_device_close(inspection.devices[i]));
  }
  return status;
}

static gpuprim_status start(Command *command) {
  if (!!flags.source + !!flags.ptx + !!flags.sass + command->json > 1)
    return CLI_FAIL(GPUPRIM_INVALID, "choose one of --source, --ptx, --sass and --json");
  if (flags.watch)
    return watch(command, inspect, !flags.architecture_count);
  CLI_TRY(cli_read_config(command));
  return inspect(command);
}

int main(int argc, char **argv) { return cli_main(&program, argc, argv, start); }
