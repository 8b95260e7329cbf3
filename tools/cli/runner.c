#include "tools/cli/runner.h"

#include "tools/cli/arrays_view.h"
#include "tools/cli/field_text.h"
#include "tools/cli/progress.h"
#include "tools/cli/report.h"
#include "tools/cli/summary.h"
#include "tools/cli/table.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define WITHOUT_GPU "without one, gpuprim-inspect --arch sm_90 compiles it and checks its arguments"

static struct {
  const char *backend, *verify, *repeat, *count, *outputs[MOST_REPEATS], *each, *watch, *list,
      *sort, *top, *print;
  size_t output_count;
} flags = {.backend = "auto"};

const Flag runner_flags[] = {
    {"backend", "auto|cuda|cpu", "auto is the GPU, or the CPU if there is none",
     .value = &flags.backend},
    {"verify", NULL, "also run the CPU reference, and compare", .value = &flags.verify},
    {"repeat", "N", "time N runs on data already on the device, L2 cold", .value = &flags.repeat},
    {"output", "FILE",
     "or -o: write the result as .npy, .npz, .safetensors, .csv, .bin or .svg; repeatable",
     .value = flags.outputs, .count = &flags.output_count},
    {"each", NULL, "one result for each file, tensor, or column of numbers", .value = &flags.each},
    {"sort", "FIELD", "the parts of --each, or the groups in a terminal, greatest first",
     .value = &flags.sort},
    {"top", "N", "only the first N of those; checks still see all", .value = &flags.top},
    {"print", "FIELD", "print that field's value alone", .value = &flags.print},
    {"list", NULL, "list the inputs' tensors or columns; the config may be left out",
     .value = &flags.list},
    {"watch", NULL, "run again whenever the config or a file it names is saved",
     .value = &flags.watch},
    {"n", "COUNT", .value = &flags.count, .config_key = "input.count"},
    {"threads", "N", .config_key = "kernel.block_threads"},
    {"maxblocks", "N", .config_key = "kernel.max_blocks"},
    {"vectors", "COUNT", .config_key = "sobol.points"},
    {"dimensions", "N", .config_key = "sobol.dimensions"},
    {0},
};

// A plan, and the kind of part that it suits.
typedef struct KeptPlan {
  struct KeptPlan *next;
  const char *types;
  unsigned channels;
  gpuprim_plan *plan;
  double compile_ms; // reported so far
  bool has_run;
  PlanText text;
} KeptPlan;

typedef struct {
  const Command *command;
  RunnerSetup *setup;
  gpuprim_run_options options;
  bool leads; // this process reports
  gpuprim_input *input;
  gpuprim_device *device;
  gpuprim_status device_status;
  char no_gpu[2048]; // why there is none, until that has been said
  double driver_ms, kernel_us;
  KeptPlan *kepts, *current;
  bool has_said_why; // a run ended in this file, which gave the cause
  bool cache_warned, any_mismatch;
  Progress progress;
  View view;
  Table table;
  Verdicts verdicts;
} Runner;

static gpuprim_output *output;

void runner_abandon(void) {
  gpuprim_output_abandon(output); // NOLINT(bugprone-signal-handler,cert-sig30-c): it only unlinks
}

static void abandon_output(int number) {
  runner_abandon();
  raise(number);
}

static gpuprim_status open_output(Runner *runner) {
  static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
  for (size_t i = 0; i < sizeof endings / sizeof *endings; i++) {
    struct sigaction old, action = {.sa_handler = abandon_output, .sa_flags = SA_RESETHAND};
    if (sigaction(endings[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
      sigaction(endings[i], &action, NULL);
  }
  CHECK(gpuprim_output_open(&output, *flags.outputs, runner->command->config, runner->input));
  for (size_t i = 1; i < flags.output_count; i++)
    CHECK(
        gpuprim_output_add_file(output, flags.outputs[i], runner->command->config, runner->input));
  runner->options.output = output;
  return GPUPRIM_OK;
}

static bool backend_is(const char *name) { return strcasecmp(flags.backend, name) == 0; }

bool runner_wants_gpu(void) { return !backend_is("cpu"); }
bool runner_is_watching(void) { return flags.watch; }
bool runner_is_listing(void) { return flags.list; }

// It may have a thread of its own, so it only notes what went wrong.
static void *start_device(void *context) {
  Runner *runner = context;
  int rank_on_machine = runner->setup->rank_on_machine;
  double before = cli_elapsed_ms();
  int index = runner->command->device, count;
  gpuprim_status status = GPUPRIM_OK;
  if (rank_on_machine && !runner->command->device_is_given &&
      (status = gpuprim_device_count(&count)) == GPUPRIM_OK)
    index = rank_on_machine % count;
  if (status == GPUPRIM_OK)
    status = gpuprim_device_open(&runner->device, index);
  runner->driver_ms = cli_elapsed_ms() - before;
  if ((runner->device_status = status) != GPUPRIM_OK)
    snprintf(runner->no_gpu, sizeof runner->no_gpu, "%s", gpuprim_error_message());
  return NULL;
}

static gpuprim_status accept_device(Runner *runner) {
  gpuprim_status status = runner->device_status;
  if (runner->device && !flags.repeat)
    runner->options.repeat = runner->setup->repeat;
  if (status != GPUPRIM_OK && (status != GPUPRIM_NO_GPU || backend_is("cuda")))
    return CLI_FAIL(status, "%s", runner->no_gpu);
  if (runner->setup->rank_on_machine)
    *runner->no_gpu = '\0';
  return GPUPRIM_OK;
}

// To list the parts of a large model takes as long as to start the driver, so --each does both at
// once. Otherwise a mistake in the input need not wait for the driver.
static gpuprim_status open_input(Runner *runner, bool starts_device) {
  const Command *command = runner->command;
  pthread_t starter;
  int error = starts_device ? pthread_create(&starter, NULL, start_device, runner) : 0;
  if (error)
    return CLI_FAIL(GPUPRIM_FAILED, "cannot start a thread: %s", strerror(error));
  gpuprim_status status =
      cli_check(GPUPRIM_OK, gpuprim_input_open(&runner->input, command->config, command->inputs,
                                               command->input_count));
  if (starts_device)
    pthread_join(starter, NULL);
  return status;
}

static gpuprim_status open_view(Runner *runner) {
  gpuprim_config *config = runner->command->config;
  gpuprim_config_info info = {.size = sizeof info};
  int top = 0;
  if (flags.top)
    CLI_TRY(cli_integer("top", flags.top, 1, &top));
  runner->view =
      (View){flags.sort, flags.print, (uint64_t)top, runner->command->json, .config = config};
  runner->table.view = &runner->view;
  CHECK(gpuprim_config_get_info(config, &info));
  if (flags.each && *info.inputs && !gpuprim_config_get(config, "input.columns"))
    CHECK(gpuprim_config_set(config, "input.columns", "numbers"));
  return verdicts_open(&runner->verdicts, info.check_count);
}

static gpuprim_status prepare(Runner *runner) {
  const Command *command = runner->command;
  int repeat = 0;
  if (!backend_is("auto") && !backend_is("cuda") && !backend_is("cpu"))
    return CLI_FAIL(GPUPRIM_INVALID, "--backend %s: use auto, cuda or cpu", flags.backend);
  if (flags.repeat)
    CLI_TRY(cli_integer("repeat", flags.repeat, 1, &repeat));
  runner->options.repeat = (unsigned)repeat;
  if (flags.count && command->input_count)
    return CLI_FAIL(GPUPRIM_INVALID, "--n is for generated data, and %s is read whole: remove one",
                    command->inputs[0]);
  CLI_TRY(open_view(runner));
  CLI_TRY(open_input(runner, flags.each && runner_wants_gpu()));
  runner->view.input = runner->input;
  if (flags.each && !gpuprim_input_part_count(runner->input))
    return CLI_FAIL(GPUPRIM_INVALID, "--each is for input files, and this config reads none");
  if (flags.output_count && runner->leads)
    CLI_TRY(open_output(runner));
  if (runner->leads)
    progress_attach(&runner->progress, &runner->options);
  if (!flags.each && runner_wants_gpu())
    start_device(runner);
  return accept_device(runner);
}

static bool suits(const KeptPlan *kept, const gpuprim_part_info *part) {
  return part->types && strcmp(kept->types, part->types) == 0 && kept->channels == part->channels;
}

static gpuprim_status find_plan(Runner *runner, const gpuprim_part_info *part) {
  KeptPlan *kept = runner->kepts;
  while (kept && !suits(kept, part))
    kept = kept->next;
  if ((runner->current = kept))
    return GPUPRIM_OK;
  if (!(kept = malloc(sizeof *kept)))
    return CLI_FAIL(GPUPRIM_FAILED, "out of host memory");
  *kept = (KeptPlan){runner->kepts, .types = part->types, part->channels};
  runner->kepts = runner->current = kept;
  gpuprim_status status =
      gpuprim_plan_create(&kept->plan, runner->command->config, runner->device, runner->input);
  if (status == GPUPRIM_NO_GPU && *runner->no_gpu)
    return CLI_FAIL(status, "%s (%s); " WITHOUT_GPU, gpuprim_error_message(), runner->no_gpu);
  if (status == GPUPRIM_NO_GPU)
    return CLI_FAIL(GPUPRIM_INVALID, "%s; " WITHOUT_GPU, gpuprim_error_message());
  CHECK(status);
  if (*runner->no_gpu)
    cli_say("running on the CPU; --backend cuda says why");
  *runner->no_gpu = '\0';
  return runner->setup->note_headers ? runner->setup->note_headers(kept->plan) : GPUPRIM_OK;
}

static gpuprim_status present(Runner *runner, Report *report, KeptPlan *kept) {
  FILE *out = runner->command->out;
  double compile_ms;
  CHECK(gpuprim_result_get_info(report->result, &report->info));
  cli_warn(report->info.warning);
  CLI_TRY(summary_cache(kept->plan, &compile_ms, &runner->cache_warned));
  report->compile_ms = compile_ms - kept->compile_ms;
  report->previous_us = flags.each ? 0 : runner->setup->previous_us;
  runner->kernel_us = report->info.kernel_us;
  report->reuses_plan = kept->has_run;
  kept->compile_ms = compile_ms;
  kept->has_run = true;
  CLI_TRY(verdicts_add(&runner->verdicts, report));
  if (flags.each && !view_is_streamed(&runner->view))
    return table_add(&runner->table, report);
  if (flags.sort && !flags.each)
    CLI_TRY(field_for_flag(report->result, &report->info, "sort", flags.sort, &(gpuprim_field){0}));
  return flags.print             ? report_field(out, report)
         : runner->command->json ? report_json(runner->command->held, report, &kept->text)
                                 : report_summary(out, report);
}

// `status` says whether the result is verified.
static gpuprim_status take_result(Runner *runner, const gpuprim_part_info *part,
                                  gpuprim_status status, const gpuprim_result *result) {
  const char *name = flags.each ? part->name : NULL;
  if (status == GPUPRIM_MISMATCH && runner->leads)
    cli_say("%s%s%s", name ? name : "", name ? ": " : "", gpuprim_error_message());
  runner->any_mismatch |= status == GPUPRIM_MISMATCH;
  Report report = {name,
                   runner->device,
                   runner->current->plan,
                   &runner->options,
                   result,
                   .info.size = sizeof report.info,
                   .agrees = status == GPUPRIM_OK,
                   .driver_ms = runner->driver_ms,
                   .total_ms = cli_elapsed_ms(),
                   .view = &runner->view,
                   .part = *part};
  return runner->leads ? present(runner, &report, runner->current) : GPUPRIM_OK;
}

static gpuprim_status run_all(Runner *runner) {
  CLI_TRY(find_plan(runner, &(gpuprim_part_info){.types = ""}));
  gpuprim_part_info first = {.size = sizeof first};
  if (gpuprim_input_part_count(runner->input))
    CHECK(gpuprim_input_get_part(runner->input, 0, &first));
  gpuprim_result *result;
  gpuprim_status status =
      gpuprim_plan_run(runner->current->plan, runner->input, &runner->options, &result);
  if (status > GPUPRIM_MISMATCH)
    return cli_check(GPUPRIM_OK, status);
  status = take_result(runner, &first, status, result);
  gpuprim_result_destroy(result);
  return status;
}

static gpuprim_status name_unread(Runner *runner, const gpuprim_part_info *part) {
  if (!runner->leads)
    return GPUPRIM_OK;
  cli_say("warning: %s: %s", part->name, part->unread);
  verdicts_add_unread(&runner->verdicts, part);
  return view_is_streamed(&runner->view) ? report_json_unread(runner->command->out, part)
                                         : table_add_unread(&runner->table, part);
}

static gpuprim_status receive(void *context, size_t index, gpuprim_status status,
                              const gpuprim_result *result) {
  Runner *runner = context;
  gpuprim_part_info part = {.size = sizeof part};
  gpuprim_status own = cli_check(GPUPRIM_OK, gpuprim_input_get_part(runner->input, index, &part));
  part.unread = result ? NULL : gpuprim_error_message();
  if (own == GPUPRIM_OK)
    own = result ? take_result(runner, &part, status, result) : name_unread(runner, &part);
  runner->progress.part = index + 1;
  runner->has_said_why = own != GPUPRIM_OK;
  return own;
}

// With the parts after it that its plan suits.
static gpuprim_status run_from(Runner *runner, size_t first) {
  gpuprim_part_info part = {.size = sizeof part};
  CHECK(gpuprim_input_get_part(runner->input, first, &part));
  if (part.unread) {
    runner->progress.part++;
    return name_unread(runner, &part);
  }
  CHECK(gpuprim_input_select(runner->input, first));
  CLI_TRY(find_plan(runner, &part));
  size_t end = first + 1;
  for (; end < runner->progress.parts; end++) {
    CHECK(gpuprim_input_get_part(runner->input, end, &part));
    if (!suits(runner->current, &part))
      break;
  }
  gpuprim_status status = gpuprim_plan_run_each(runner->current->plan, runner->input, first,
                                                end - first, &runner->options, receive, runner);
  return runner->has_said_why ? status : cli_check(GPUPRIM_OK, status);
}

static gpuprim_status run_each(Runner *runner) {
  Progress *progress = &runner->progress;
  progress->parts = gpuprim_input_part_count(runner->input);
  while (progress->part < progress->parts)
    CLI_TRY(run_from(runner, progress->part));
  if (runner->leads)
    table_print(&runner->table, &runner->verdicts, runner->command->out);
  return GPUPRIM_OK;
}

static gpuprim_status finish(Runner *runner, gpuprim_status status) {
  cli_erase_line();
  table_free(&runner->table);
  verdicts_free(&runner->verdicts);
  gpuprim_input_close(runner->input);
  for (KeptPlan *kept; (kept = runner->kepts); free(kept)) {
    runner->kepts = kept->next;
    status = cli_check(status, gpuprim_plan_destroy(kept->plan));
  }
  status = cli_check(status, gpuprim_device_close(runner->device));
  if (output && status == GPUPRIM_OK)
    status = cli_check(status, gpuprim_output_commit(output));
  for (size_t i = 0; output && status == GPUPRIM_MISMATCH && i < flags.output_count; i++)
    cli_say("%s is not written", flags.outputs[i]);
  gpuprim_output_abandon(output);
  gpuprim_output *closing = output;
  output = NULL;
  gpuprim_output_close(closing);
  return status;
}

gpuprim_status runner_run(Command *command, RunnerSetup *setup) {
  const gpuprim_team *team = setup->team;
  Runner runner = {command,
                   setup,
                   {sizeof runner.options, .verify = flags.verify != NULL, .team = team,
                    .preview = command->json || flags.print ? 0 : MOST_PLACES_SHOWN},
                   .leads = !team || team->rank == 0};
  gpuprim_status status = prepare(&runner);
  if (status == GPUPRIM_OK)
    status = flags.each ? run_each(&runner) : run_all(&runner);
  if (status == GPUPRIM_OK && !runner.any_mismatch)
    setup->previous_us = runner.kernel_us;
  command->has_failed_check = status == GPUPRIM_OK && verdicts_conclude(&runner.verdicts);
  return finish(&runner, status == GPUPRIM_OK && runner.any_mismatch ? GPUPRIM_MISMATCH : status);
}
