// gpuprim-inspect: compiles a config's kernels through the cache, and shows them.
#include "tools/cli/disassemble.h"
#include "tools/cli/json.h"
#include "tools/cli/summary.h"

#include <inttypes.h>

static struct { const char *architecture, *source, *ptx, *sass; } flags;

static const Program program = {
    "gpuprim-inspect",
    "CONFIG [INPUT...]",
    "Compiles the config's kernels through the cache, and prints their macros, resources and "
    "paths.\n"
    "INPUT only gives the element type.",
    (const Flag[]){
        {"arch", "sm_90", "compile for this architecture; needs no GPU",
         .value = &flags.architecture},
        {"source", NULL, "print the source, as compiled", .value = &flags.source},
        {"ptx", NULL, "print the PTX", .value = &flags.ptx},
        {"sass", NULL, "print the machine code; needs nvdisasm", .value = &flags.sass},
        {0},
    },
};

typedef struct {
  gpuprim_device *device;
  gpuprim_input *input;
  gpuprim_plan *plan;
} Inspection;

static gpuprim_status open_device(const Command *command, gpuprim_device **device) {
  if (flags.architecture)
    return cli_check(GPUPRIM_OK, gpuprim_device_describe(device, flags.architecture));
  gpuprim_status status = gpuprim_device_open(device, command->device);
  if (status == GPUPRIM_NO_GPU)
    return CLI_FAIL(status, "%s; to compile without a GPU, add --arch sm_90",
                    gpuprim_error_message());
  return cli_check(GPUPRIM_OK, status);
}

static gpuprim_status compile(const Command *command, Inspection *inspection) {
  // The config's own input need not be at hand: input.type then stands in for it.
  gpuprim_status opened = gpuprim_input_open(&inspection->input, command->config, command->inputs,
                                             command->input_count);
  if (command->input_count)
    CHECK(opened);
  CLI_TRY(open_device(command, &inspection->device));
  CHECK(gpuprim_plan_create(&inspection->plan, command->config, inspection->device,
                            inspection->input));
  double compile_ms;
  return summary_cache(inspection->plan, &compile_ms, &(bool){false});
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

static gpuprim_status print(const Command *command, const gpuprim_plan *plan) {
  FILE *out = command->out;
  if (command->json) {
    fputc('{', out);
    CLI_TRY(json_kernels(out, plan, false));
    fprintf(out, ", \"workspace_bytes\": %" PRIu64 "}\n", gpuprim_plan_workspace_bytes(plan));
    return GPUPRIM_OK;
  }
  for (size_t i = 0; i < gpuprim_plan_kernel_count(plan); i++) {
    gpuprim_kernel_info kernel = {.size = sizeof kernel};
    CHECK(gpuprim_plan_get_kernel(plan, i, &kernel));
    if (kernel.helper)
      continue;
    if (flags.sass)
      CLI_TRY(disassemble(out, &kernel));
    else if (flags.source || flags.ptx)
      fputs(flags.source ? kernel.source : kernel.ptx, out);
    else
      print_facts(out, &kernel);
  }
  return GPUPRIM_OK;
}

static gpuprim_status inspect(const Command *command) {
  if (!!flags.source + !!flags.ptx + !!flags.sass + command->json > 1)
    return CLI_FAIL(GPUPRIM_INVALID, "choose one of --source, --ptx, --sass and --json");
  Inspection inspection = {0};
  gpuprim_status status = compile(command, &inspection);
  if (status == GPUPRIM_OK)
    status = print(command, inspection.plan);
  gpuprim_input_close(inspection.input);
  status = cli_check(status, gpuprim_plan_destroy(inspection.plan));
  return cli_check(status, gpuprim_device_close(inspection.device));
}

int main(int argc, char **argv) { return cli_main(&program, argc, argv, inspect); }
