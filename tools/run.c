// gpuprim-run: runs a config and reports the result.
#include "tools/cli/json.h"
#include "tools/cli/summary.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>
#include <time.h>

static struct {
  const char *backend, *verify, *repeat, *count, *output;
} flags = {.backend = "auto"};

static const Program program = {
    "gpuprim-run",
    "CONFIG [INPUT...]",
    "Runs the config. INPUT (- is stdin) replaces its file or its generated data.",
    (const Flag[]){
        {"backend", "auto|cuda|cpu", "auto is the GPU, or the CPU if there is none",
         .value = &flags.backend},
        {"verify", NULL, "also run the CPU reference, and compare", .value = &flags.verify},
        {"repeat", "N", "time N runs on data already on the device, L2 cold",
         .value = &flags.repeat},
        {"output", "FILE", "or -o: write Sobol points as .npy, .csv or .bin",
         .value = &flags.output},
        {"n", "COUNT", .value = &flags.count, .config_key = "input.count"},
        {"threads", "N", .config_key = "kernel.block_threads"},
        {"maxblocks", "N", .config_key = "kernel.max_blocks"},
        {"vectors", "COUNT", .config_key = "sobol.points"},
        {"dimensions", "N", .config_key = "sobol.dimensions"},
        {0},
    },
};

typedef struct {
  gpuprim_input *input;
  gpuprim_device *device;
  gpuprim_plan *plan;
  gpuprim_result *result;
  gpuprim_result_info info;
  char no_gpu[512]; // why `auto` chose the CPU
  int repeat;
  bool agrees;
  double driver_ms, compile_ms, total_ms;
} Run;

static double started_ms;

static double now_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return 1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec;
}

static bool backend_is(const char *name) { return strcasecmp(flags.backend, name) == 0; }

static gpuprim_status open_device(const Command *command, Run *run) {
  double before = now_ms();
  gpuprim_status status = gpuprim_device_open(&run->device, command->device);
  run->driver_ms = now_ms() - before;
  if (status != GPUPRIM_NO_GPU || backend_is("cuda"))
    return cli_check(GPUPRIM_OK, status);
  snprintf(run->no_gpu, sizeof run->no_gpu, "%s", gpuprim_error_message());
  return GPUPRIM_OK;
}

static gpuprim_status compute(const Command *command, Run *run) {
  if (!backend_is("auto") && !backend_is("cuda") && !backend_is("cpu"))
    return CLI_FAIL(GPUPRIM_INVALID, "--backend %s: use auto, cuda or cpu", flags.backend);
  if (flags.repeat)
    CLI_TRY(cli_integer("repeat", flags.repeat, 1, &run->repeat));
  if (flags.count && command->input_count)
    return CLI_FAIL(GPUPRIM_INVALID, "--n is for generated data, and %s is read whole: remove one",
                    command->inputs[0]);
  CHECK(gpuprim_input_open(&run->input, command->config, command->inputs, command->input_count));
  if (!backend_is("cpu"))
    CLI_TRY(open_device(command, run));
  CHECK(gpuprim_plan_create(&run->plan, command->config, run->device, run->input));
  if (*run->no_gpu)
    cli_say("running on the CPU (%s)", run->no_gpu);

  gpuprim_run_options options = {sizeof options, flags.verify != NULL, (unsigned)run->repeat,
                                 flags.output};
  gpuprim_status status =
      cli_check(GPUPRIM_OK, gpuprim_plan_run(run->plan, run->input, &options, &run->result));
  if (status > GPUPRIM_MISMATCH)
    return status;
  run->agrees = status == GPUPRIM_OK;
  run->total_ms = now_ms() - started_ms;
  CHECK(gpuprim_result_get_info(run->result, &run->info));
  if (*run->info.warning)
    cli_say("warning: %s", run->info.warning);
  return summary_cache(run->plan, &run->compile_ms);
}

static gpuprim_status print_json(FILE *out, const Run *run) {
  fprintf(out, "{\"primitive\": \"%s\", \"backend\": \"%s\"", run->info.primitive,
          run->device ? "cuda" : "cpu");
  CLI_TRY(json_string(out, ", \"device\": ", gpuprim_device_name(run->device)));
  fprintf(out, ", \"type\": \"%s\", \"n\": %" PRIu64 ", \"result\": ", run->info.type,
          run->info.elements);
  CLI_TRY(json_fields(out, run->result, false));
  fprintf(out, ", \"verified\": %s, ", !flags.verify ? "null" : run->agrees ? "true" : "false");
  if (*run->info.warning) {
    CLI_TRY(json_string(out, "\"warning\": ", run->info.warning));
    fputs(", ", out);
  }
  if (flags.verify) {
    fputs("\"tolerances\": ", out);
    CLI_TRY(json_fields(out, run->result, true));
    fputs(", ", out);
  }
  CLI_TRY(json_kernels(out, run->plan));
  fprintf(out,
          ", \"timing\": {\"compile_ms\": %.3f, \"kernel_us\": %.3f, \"driver_ms\": %.3f, "
          "\"total_ms\": %.3f}}\n",
          run->compile_ms, run->info.kernel_us, run->driver_ms, run->total_ms);
  return GPUPRIM_OK;
}

static gpuprim_status print_verdict(FILE *out, const Run *run) {
  bool exact = true;
  fprintf(out, LABEL "%s the CPU reference", "verified",
          run->agrees ? "equal to" : "NO: differs from");
  for (size_t i = 0; i < run->info.field_count; i++) {
    gpuprim_field field = {.size = sizeof field};
    CHECK(gpuprim_result_get_field(run->result, i, &field));
    if (field.tolerance > 0)
      fprintf(out, ", %s within %.2g", field.name, field.tolerance);
    exact &= field.tolerance == 0;
  }
  fputs(exact && run->agrees ? ", bit for bit\n" : "\n", out);
  return GPUPRIM_OK;
}

static gpuprim_status print_kernels(FILE *out, const Run *run) {
  for (size_t i = 0; i < gpuprim_plan_kernel_count(run->plan); i++) {
    gpuprim_kernel_info kernel = {.size = sizeof kernel};
    CHECK(gpuprim_plan_get_kernel(run->plan, i, &kernel));
    fprintf(out, LABEL "%s: %u blocks of %u threads, %s launch, cache %s",
            kernel.helper ? "helper" : "kernel", kernel.name, kernel.grid, kernel.block,
            kernel.cooperative ? "cooperative" : "plain", kernel.cache);
    if (kernel.compile_ms > 0)
      fprintf(out, " (compiled in %.0f ms)", kernel.compile_ms);
    fputc('\n', out);
    if (kernel.ptx_path && !kernel.helper)
      fprintf(out, LABEL "%s\n", "ptx", kernel.ptx_path);
  }
  return GPUPRIM_OK;
}

static gpuprim_status print_summary(FILE *out, const Run *run) {
  const gpuprim_result_info *info = &run->info;
  fprintf(out, "%s of %" PRIu64 " %s on %s\n\n", info->primitive, info->elements, info->type,
          run->device ? gpuprim_device_name(run->device) : "the CPU");
  CLI_TRY(summary_fields(out, run->result));
  fputc('\n', out);
  if (flags.verify)
    CLI_TRY(print_verdict(out, run));
  CLI_TRY(print_kernels(out, run));
  fprintf(out, LABEL "%.1f us", "time", info->kernel_us);
  if (info->kernel_us > 0 && info->bytes)
    fprintf(out, ", %.1f GB/s", 1e-3 * (double)info->bytes / info->kernel_us);
  if (info->kernel_us > 0)
    fprintf(out, ", %.3g samples/s", 1e6 * (double)info->elements / info->kernel_us);
  if (run->repeat)
    fprintf(out, " (median of %d)", run->repeat);
  fprintf(out, "; %.0f ms in all", run->total_ms);
  if (run->device)
    fprintf(out, ", %.0f of them starting the driver", run->driver_ms);
  fputc('\n', out);
  return GPUPRIM_OK;
}

static gpuprim_status run_config(const Command *command) {
  Run run = {.info.size = sizeof run.info};
  gpuprim_status status = compute(command, &run);
  if (status == GPUPRIM_OK)
    status = command->json ? print_json(command->out, &run) : print_summary(command->out, &run);
  if (status == GPUPRIM_OK && !run.agrees)
    status = GPUPRIM_MISMATCH;
  gpuprim_result_destroy(run.result);
  gpuprim_input_close(run.input);
  status = cli_check(status, gpuprim_plan_destroy(run.plan));
  return cli_check(status, gpuprim_device_close(run.device));
}

int main(int argc, char **argv) {
  started_ms = now_ms();
  return cli_main(&program, argc, argv, run_config);
}
