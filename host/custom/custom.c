#include "host/custom/custom.h"

#include "host/base/names.h"
#include "host/config/defines.h"
#include "host/engine/op.h"
#include "runtime/includes.h"
#include "runtime/ready_code.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum { MOST_THREADS = 1024 };

static const Option options[] = {
    {"source", OPTION_PATH, .help = "a .cu file, or a ready .ptx or .cubin"},
    {"kernel", OPTION_TEXT, .help = "its name, as in scale or scale<float, TILE>"},
    {"args", OPTION_TEXT, .help = "the names of [arg.NAME] sections, in order; default all"},
    {"grid", OPTION_TEXT, .help = "blocks: up to three expressions"},
    {"block", OPTION_TEXT, .help = "threads: up to three expressions; default BLOCK_THREADS"},
    {"shared_bytes", OPTION_TEXT, .help = "dynamic shared memory: an expression"},
    {"include", OPTION_PATH, .help = "a folder of headers, beside the source's own"},
    {"options", OPTION_TEXT, .help = "more options for NVRTC, such as --use_fast_math"},
    {0},
};

static const char *const given_names[] = {"BLOCK_THREADS", "ITEMS_PER_THREAD", "COOPERATIVE"};

static Status read_count(const Setting *setting, const Constants *constants, unsigned least,
                         unsigned most, unsigned *count) {
  Number number;
  TRY(expression_number(setting, constants->items, constants->count, &number));
  if (!number.is_whole && isfinite(number.real))
    return REFUSE(setting, "that is %s, no whole number: round it with ceil()",
                  numeral_of_real(number.real).text);
  if (!number.is_whole || number.whole < least || number.whole > most)
    return REFUSE(setting, "that is %.17g, and must be from %u to %u", number.real, least, most);
  *count = (unsigned)number.whole;
  return OK;
}

typedef struct {
  const Setting *setting;
  const Constants *constants;
  const unsigned *most;
  unsigned *shape, rank;
} Dimensions;

static Status take_dimension(void *context, const Setting *item) {
  Dimensions *read = context;
  unsigned axis = read->rank++;
  return axis < 3 ? read_count(item, read->constants, 1, read->most[axis], &read->shape[axis])
                  : REFUSE(read->setting, "there are three dimensions at most");
}

static Status read_dimensions(const Setting *setting, const Constants *constants,
                              const unsigned most[3], unsigned shape[3]) {
  shape[0] = shape[1] = shape[2] = 1;
  return setting_for_each_item(setting, take_dimension,
                               &(Dimensions){setting, constants, most, shape, 0});
}

Status custom_grid(const Setting *setting, const Constants *constants, unsigned grid[3]) {
  return read_dimensions(setting, constants, (unsigned[]){INT32_MAX, UINT16_MAX, UINT16_MAX}, grid);
}

Status custom_choose_grid(const Plan *plan, Constants *constants, unsigned grid[3],
                          Warnings *warnings) {
  const Kernel *kernel = plan->launcher.kernels;
  const Setting *setting = config_find(plan->config, "custom.grid");
  grid[0] = kernel->grid_limit;
  grid[1] = grid[2] = 1;
  if (!setting)
    return OK;
  constants_add(constants, "RESIDENT_BLOCKS", "", kernel->grid_limit);
  TRY(custom_grid(setting, constants, grid));
  uint64_t rows = (uint64_t)grid[1] * grid[2], most = kernel_most_blocks(kernel);
  if (grid[0] * rows <= most)
    return OK;
  if (rows > 1)
    return REFUSE(setting, "that is %" PRIu64 " blocks, and %s allows %" PRIu64, grid[0] * rows,
                  most == kernel->max_blocks ? "kernel.max_blocks" : "a cooperative launch", most);
  if (most != kernel->max_blocks)
    warn(warnings,
         "the grid is cut from %u to the %" PRIu64
         " blocks that can be resident, so the kernel must stride",
         grid[0], most);
  grid[0] = (unsigned)most;
  return OK;
}

static Status add_heading(Custom *custom, const Setting *heading, const Setting *list) {
  if (custom->argument_count == MOST_ARGUMENTS)
    return REFUSE(list, "a kernel can have %d arguments at most", MOST_ARGUMENTS);
  for (size_t i = 0; i < custom->argument_count; i++)
    if (custom->arguments[i].heading == heading)
      return REFUSE(list, "%s stands twice: give each argument a section of its own",
                    heading->title);
  custom->arguments[custom->argument_count++].heading = heading;
  return OK;
}

static bool is_argument_heading(const Setting *setting) {
  return setting->section == &argument_section && !setting->option;
}

static Status add_named(Custom *custom, const Setting *list, const char *name, size_t length) {
  NameSearch search = name_search(name, length);
  for (const Setting *each = custom->config->settings; each; each = each->next)
    if (is_argument_heading(each) && name_offer(&search, strchr(each->title, '.') + 1))
      return add_heading(custom, each, list);
  return REFUSE(list, "there is no [arg.%.*s]: add it%s%s", (int)MIN(length, LONGEST_KEY), name,
                *search.choices ? ", or use one of " : "", search.choices);
}

static Status list_arguments(Custom *custom) {
  static const char separators[] = ",; \t()[]";
  const Setting *list = config_find(custom->config, "custom.args");
  for (const char *at = list ? list->text : ""; *(at += strspn(at, separators));
       at += strcspn(at, separators))
    TRY(add_named(custom, list, at, strcspn(at, separators)));
  for (const Setting *each = custom->config->settings; each; each = each->next) {
    size_t at = 0;
    while (at < custom->argument_count && custom->arguments[at].heading != each)
      at++;
    if (!is_argument_heading(each) || at < custom->argument_count)
      continue;
    if (list)
      return REFUSE(list, "[%s] is not among them: add it here, or remove it", each->title);
    TRY(add_heading(custom, each, each));
  }
  return OK;
}

// Until the files are read, any count will do to check the expressions.
static Status configure_arguments(Custom *custom) {
  Constants constants = custom->constants;
  TRY(list_arguments(custom));
  Argument *end = custom->arguments + custom->argument_count;
  for (Argument *argument = custom->arguments; argument < end; argument++)
    constants_add(&constants, strchr(argument->heading->title, '.') + 1, "_count", 1);
  for (Argument *argument = custom->arguments; argument < end; argument++)
    TRY(argument_configure(argument, argument->heading, &constants));
  return OK;
}

// What the cache calls it: scale for my::scale<float>.
static void name_plainly(const char *function, Key name) {
  const char *end = function + strcspn(function, "<( "), *start = end;
  while (start > function && (isalnum((unsigned char)start[-1]) || start[-1] == '_'))
    start--;
  snprintf(name, sizeof(Key), "%.*s", start < end ? (int)(end - start) : LONGEST_KEY,
           start < end ? start : "custom");
}

static const char *text_or_null(const Config *config, const char *name) {
  const Setting *setting = config_find(config, name);
  return setting ? setting->text : NULL;
}

static Status check_defines(Job *job) {
  const Custom *custom = job->options;
  const Config *config = custom->config;
  for (const Setting *each = config->settings; each; each = each->next)
    for (size_t i = 0; each->section == &define_section && i < LENGTH(given_names); i++)
      if (strcmp(each->key, given_names[i]) == 0)
        return REFUSE(each, "this macro comes from [kernel]: set it there, in small letters");
  Text code = {0};
  if (custom->source.path)
    includes_gather(custom->source.path, text_string(&custom->source.text),
                    text_or_null(config, "custom.include"), &code);
  Status status = text_check(&code);
  if (status == OK)
    status = defines_check(config, text_string(&code), &job->warnings);
  text_free(&code);
  return status;
}

// Unless [kernel] sets BLOCK_THREADS, it is what the block comes to.
static Status read_block(Job *job) {
  Custom *custom = job->options;
  unsigned *shape = custom->block;
  const Setting *block = config_find(custom->config, "custom.block");
  uint64_t *threads = &custom->constants.items[0].value;
  if (!block) {
    memcpy(shape, (unsigned[]){(unsigned)*threads, 1, 1}, 3 * sizeof *shape);
    return OK;
  }
  TRY(read_dimensions(block, &custom->constants, (unsigned[]){MOST_THREADS, MOST_THREADS, 64},
                      shape));
  unsigned total = shape[0] * shape[1] * shape[2];
  if (total > MOST_THREADS)
    return REFUSE(block, "that is %u threads, and a block has %d at most", total, MOST_THREADS);
  if (job->tuning.block_threads == AUTO && !strstr(block->text, "BLOCK_THREADS"))
    *threads = total;
  return OK;
}

static Status configure(Job *job) {
  Custom *custom = job->options;
  job->gpu_only_reason = "[custom] runs your CUDA kernel, so it needs a GPU";
  const Config *config = custom->config = job->config;
  const Setting *source = config_find(config, "custom.source"),
                *kernel = config_find(config, "custom.kernel");
  if (!source || !kernel)
    return REFUSE_SECTION(config, "custom", "which kernel? Add %s",
                          source ? "its name, as kernel = scale"
                                 : "its file, as source = scale.cu");
  if (!config_find(config, "custom.grid") && job->tuning.cooperative != true)
    return REFUSE_SECTION(config, "custom",
                          "how many blocks? Add a line such as grid = ceil(N / BLOCK_THREADS)");
  name_plainly(kernel->text, custom->name);
  const Tuning *tuning = &job->tuning;
  constants_add(&custom->constants, "BLOCK_THREADS", "",
                tuning->block_threads == AUTO ? USERS_BLOCK_THREADS
                                              : (uint64_t)tuning->block_threads);
  constants_add(&custom->constants, "ITEMS_PER_THREAD", "",
                (uint64_t)MAX(tuning->items_per_thread, 1));
  TRY(configure_arguments(custom));
  TRY(read_block(job));
  if (!ready_code_is_named(source->text))
    TRY(source_file_read(&custom->source, source));
  TRY(custom_doubt_order(custom, &job->warnings));
  return check_defines(job);
}

static void release(Job *job) { source_file_free(&((Custom *)job->options)->source); }

// A whole number is an int where it fits, as it would be in C.
static void define_number(Kernel *kernel, const Setting *define) {
  Number number = define->value.number;
  if (!define_is_real(define) && number.whole > INT64_MIN && number.whole <= UINT64_MAX)
    kernel_define(kernel, define->key,
                  number.whole < 0           ? "(%s)"
                  : number.whole > INT64_MAX ? "%sULL"
                                             : "%s",
                  numeral_of_whole(number.whole).text);
  else if (isfinite(number.real))
    kernel_define(kernel, define->key, signbit(number.real) ? "(%s)" : "%s",
                  numeral_of_real(number.real).text);
  else
    kernel_define(kernel, define->key, "__longlong_as_double(%lldLL)",
                  (long long)real_to_bits(F64, number.real));
}

static Status specialise(const Job *job, Launcher *launcher) {
  const Custom *custom = job->options;
  const Config *config = job->config;
  const unsigned *shape = custom->block;
  // Unless it needs a file or a GPU, a wrong grid shows before anything is compiled.
  const Setting *grid = config_find(config, "custom.grid");
  if (grid && !strstr(grid->text, "_count") && !strstr(grid->text, "RESIDENT_BLOCKS"))
    TRY(custom_grid(grid, &custom->constants, (unsigned[3]){0}));
  Kernel *kernel = launcher_add(
      launcher, job, custom->name,
      (Tuning){.block_threads = (int)custom->constants.items[0].value, .items_per_thread = 1});
  memcpy(kernel->block_shape, shape, sizeof custom->block);
  kernel->block_threads = shape[0] * shape[1] * shape[2];
  const Setting *shared = config_find(config, "custom.shared_bytes");
  if (shared)
    TRY(read_count(shared, &custom->constants, 0, (unsigned)launcher->device->shared_per_block,
                   &kernel->shared_bytes));
  for (const Setting *each = config->settings; each; each = each->next)
    if (each->section == &define_section && each->option)
      define_number(kernel, each);
  kernel->source = custom->source.text.data;
  kernel->user =
      (UserSource){text_or_null(config, "custom.source"), text_or_null(config, "custom.kernel"),
                   text_or_null(config, "custom.include"), text_or_null(config, "custom.options"),
                   text_string(&kernel->macros)};
  Status status = launcher_build(launcher, job);
  if (status == INVALID)
    custom_explain_clash(config);
  TRY(status);
  return custom_check_parameters(custom, kernel);
}

static Status launch(const Job *job, Launcher *launcher, Batch batch, CUstream stream) {
  (void)job;
  CustomLaunch *given = (CustomLaunch *)batch.data;
  return kernel_launch_grid(launcher->kernels, given->grid, stream, given->arguments);
}

const Op custom_op = {
    .section = {"custom", options, .is_op = true},
    .algorithms = (const char *const[]){"auto", NULL},
    .reads = READS_ARGUMENTS,
    .companion = &argument_section,
    .options_bytes = sizeof(Custom),
    .configure = configure,
    .release = release,
    .specialise = specialise,
    .launch = launch,
};
