#include "tools/cli/cli.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <malloc.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

enum { MOST_FLAGS = 32, LARGEST_INTEGER = 1000000, FLAG_COLUMN = 30, USUAL_WIDTH = 100 };
enum { HELP, VERSION, JSON, SET, DEVICE, COMMON_FLAGS };

static const Flag common_flags[COMMON_FLAGS] = {
    [HELP] = {"help", .help = "print this"},
    [VERSION] = {"version", .help = "print the version"},
    [JSON] = {"json", .help = "print one JSON object"},
    [SET] = {"set", "SECTION.KEY=VALUE", .help = "override a key of the config; repeatable"},
    [DEVICE] = {"device", "N", .help = "the GPU to use; default 0"},
};

static const Program *own_program;
static const char *config_path;
static unsigned own_rank;
static bool line_is_shown;
static char *last_warnings;
static struct timespec started;

void cli_set_rank(unsigned rank) { own_rank = rank; }

void cli_restart_clock(void) { clock_gettime(CLOCK_MONOTONIC, &started); }

double cli_elapsed_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return 1e3 * (double)(now.tv_sec - started.tv_sec) +
         1e-6 * (double)(now.tv_nsec - started.tv_nsec);
}

// C0 and C1 controls could steer the terminal.
static void print_visibly(FILE *out, const char *text, const char *allowed) {
  for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
    bool is_c1 = at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0;
    fputc(is_c1 || (iscntrl(*at) && !strchr(allowed, *at)) ? '?' : *at, out);
    at += is_c1;
  }
}

void cli_print_name(FILE *out, const char *name) { print_visibly(out, name, ""); }

int cli_letter_count(const char *text) {
  int count = 0;
  for (; *text; text++)
    count += (*text & 0xc0) != 0x80;
  return count;
}

int cli_line_width(void) {
  struct winsize window;
  return ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col ? window.ws_col
                                                                         : USUAL_WIDTH;
}

CliText cli_duration(double microseconds) {
  static const char *const units[] = {"us", "ms", "s"};
  CliText shown;
  size_t unit = 0;
  for (; unit < 2 && microseconds >= 999.5; unit++)
    microseconds /= 1000;
  snprintf(shown.text, sizeof shown.text, "%.*f %s",
           microseconds < 9.995 && unit ? 2 : microseconds < 99.95 || !unit, microseconds,
           units[unit]);
  return shown;
}

void cli_erase_line(void) {
  if (line_is_shown)
    fputs("\r\033[K", stderr);
  fflush(stderr);
  line_is_shown = false;
}

void cli_show_line(const char *format, ...) {
  cli_erase_line();
  va_list arguments;
  va_start(arguments, format);
  vfprintf(stderr, format, arguments);
  va_end(arguments);
  fflush(stderr);
  line_is_shown = true;
}

static void end_message(const char *message) {
  print_visibly(stderr, message, "\n\t");
  fputc('\n', stderr);
}

void cli_say(const char *format, ...) {
  char *message;
  va_list arguments;
  va_start(arguments, format);
  bool printed = vasprintf(&message, format, arguments) >= 0;
  va_end(arguments);
  cli_erase_line();
  fprintf(stderr, own_rank ? "%s: rank %u: " : "%s: ", own_program->name, own_rank);
  end_message(printed ? message : "out of host memory");
  if (printed)
    free(message);
}

void cli_warn(const char *lines) {
  for (const char *line = lines; *line;) {
    size_t length = strcspn(line, "\n");
    if (!last_warnings || !memmem(last_warnings, strlen(last_warnings), line, length))
      cli_say("warning: %.*s", (int)length, line);
    line += length + (line[length] == '\n');
  }
  free(last_warnings);
  last_warnings = strdup(lines); // without memory, they are only said again
}

void cli_say_error(const char *message) {
  cli_erase_line();
  // FILE:LINE stays at the start of the line, where editors look for it.
  if (config_path && strstr(message, config_path) == message && message[strlen(config_path)] == ':')
    end_message(message);
  else
    cli_say("%s", message);
}

gpuprim_status cli_check(gpuprim_status so_far, gpuprim_status status) {
  if (status == GPUPRIM_OK || so_far > GPUPRIM_MISMATCH)
    return so_far;
  cli_say_error(gpuprim_error_message());
  return status;
}

gpuprim_status cli_number(const char *flag, const char *text, double *value) {
  char *end;
  *value = strtod(text, &end);
  if (end == text || *end || !(*value >= 0 && *value <= LARGEST_INTEGER))
    return CLI_FAIL(GPUPRIM_INVALID, "--%s %s: give a number from 0 to %d, such as 2.5", flag, text,
                    LARGEST_INTEGER);
  return GPUPRIM_OK;
}

gpuprim_status cli_integer(const char *flag, const char *text, int least, int *value) {
  char *end;
  long number = strtol(text, &end, 10);
  if (end == text || *end || number < least || number > LARGEST_INTEGER)
    return CLI_FAIL(GPUPRIM_INVALID, "--%s %s: give a whole number from %d to %d", flag, text,
                    least, LARGEST_INTEGER);
  *value = (int)number;
  return GPUPRIM_OK;
}

const char *cli_file_of(const char *input) {
  const char *equals = strchr(input, '=');
  return equals && access(input, F_OK) != 0 ? equals + 1 : input;
}

static int common_count(const Program *program) {
  return program->has_no_config ? SET : COMMON_FLAGS;
}

static const Flag *flag_at(const Program *program, int index) {
  int common = common_count(program);
  return index < common ? &common_flags[index] : &program->flags[index - common];
}

static void print_flag(FILE *out, const Flag *flag) {
  int width = fprintf(out, "  --%s %s", flag->name, flag->argument ? flag->argument : "");
  fprintf(out, "%*s%s%s\n", FLAG_COLUMN - width, "", flag->help ? flag->help : "sets ",
          flag->help ? "" : flag->config_key);
}

static gpuprim_status print_help(const Program *program, FILE *out) {
  fprintf(out, "Usage: %s %s [OPTION...]\n%s\n\nOptions:\n", program->name, program->operands,
          program->about);
  for (const Flag *flag = program->flags; flag->name; flag++)
    print_flag(out, flag);
  for (int i = common_count(program) - 1; i >= 0; i--)
    print_flag(out, &common_flags[i]);
  const char *section = "";
  for (size_t i = 0; !program->has_no_config && i < gpuprim_option_count(); i++) {
    gpuprim_option_info option = {.size = sizeof option};
    CHECK(gpuprim_option_get(i, &option));
    if (strcmp(section, option.section) != 0)
      fprintf(out, "\nKeys of [%s%s]:\n", option.section,
              strcmp(option.section, "arg") != 0 && strcmp(option.section, "dimension") != 0
                  ? ""
                  : ".NAME");
    section = option.section;
    fprintf(out, "  %-*s%s\n", FLAG_COLUMN - 2, option.key, option.help);
  }
  fputs("\nExit status: 0 done, 1 verification failed, 2 bad arguments, config or input,\n"
        "3 the machine failed, 4 a condition of [check] failed.\n",
        out);
  return GPUPRIM_OK;
}

static char *trim(char *text) {
  char *end = text + strlen(text);
  while (end > text && isspace((unsigned char)end[-1]))
    *--end = '\0';
  return text + strspn(text, " \t");
}

static gpuprim_status apply(gpuprim_config *config, Override override) {
  if (override.key)
    return cli_check(GPUPRIM_OK, gpuprim_config_set(config, override.key, override.text));
  if (!strchr(override.text, '='))
    return CLI_FAIL(GPUPRIM_INVALID, "--set %s: write it as section.key=value", override.text);
  char *copy = strdup(override.text), *value = copy, *name = strsep(&value, "=");
  gpuprim_status status =
      copy ? cli_check(GPUPRIM_OK, gpuprim_config_set(config, trim(name), trim(value)))
           : CLI_FAIL(GPUPRIM_FAILED, "out of host memory");
  free(copy);
  return status;
}

gpuprim_status cli_read_config(Command *command) {
  cli_warn("");
  gpuprim_config_destroy(command->config);
  CHECK(command->config_path ? gpuprim_config_read(&command->config, command->config_path)
                             : gpuprim_config_create(&command->config));
  for (const Override *override = command->overrides; override->text; override++)
    CLI_TRY(apply(command->config, *override));
  return GPUPRIM_OK;
}

// `given` receives the common flags; `overrides` ends with a row without text.
static gpuprim_status parse(const Program *program, int argc, char **argv, const char **given,
                            Override *overrides) {
  enum { FIRST_CODE = 256 };
  struct option options[MOST_FLAGS + 1] = {0};
  int output = -1; // the flag that -o stands for
  for (int i = 0; i < MOST_FLAGS && flag_at(program, i)->name; i++) {
    const Flag *flag = flag_at(program, i);
    options[i] = (struct option){flag->name, flag->argument != NULL, NULL, FIRST_CODE + i};
    output = strcmp(flag->name, "output") == 0 ? i : output;
  }
  for (int code;
       (code = getopt_long(argc, argv, output >= 0 ? "ho:" : "h", options, NULL)) != -1;) {
    if (code == '?')
      return CLI_FAIL(GPUPRIM_INVALID, "--help lists the options");
    int index = code == 'h' ? HELP : code == 'o' ? output : code - FIRST_CODE;
    const Flag *flag = flag_at(program, index);
    const char **value = index < common_count(program) ? &given[index] : flag->value;
    if (flag->count && *flag->count == MOST_REPEATS)
      return CLI_FAIL(GPUPRIM_INVALID, "--%s can be given %d times at most", flag->name,
                      MOST_REPEATS);
    if (value)
      value[flag->count ? (*flag->count)++ : 0] = flag->argument ? optarg : "";
    if (flag == &common_flags[SET] || flag->config_key)
      *overrides++ = (Override){flag->config_key, flag->argument ? optarg : "yes"};
  }
  return GPUPRIM_OK;
}

static gpuprim_status print_own_help(Command *command) {
  return print_help(own_program, command->out);
}

static gpuprim_status print_version(Command *command) {
  fprintf(command->out, command->json ? "{\"program\": \"%s\", \"version\": \"%s\"}\n" : "%s %s\n",
          own_program->name, gpuprim_version());
  return GPUPRIM_OK;
}

gpuprim_status cli_buffered(Command *command, CommandBody *body) {
  HeldOutput held;
  bool is_open = held_open(command->held = &held);
  command->out = held.text;
  gpuprim_status status = is_open ? body(command) : CLI_FAIL(GPUPRIM_FAILED, "out of host memory");
  bool is_printed = status <= GPUPRIM_MISMATCH && !own_rank;
  if (!held_close(&held, is_printed ? stdout : NULL) && is_printed)
    status = CLI_FAIL(GPUPRIM_FAILED, "cannot write the result: %s", strerror(errno));
  command->held = NULL;
  return status;
}

static gpuprim_status execute(const Program *program, int argc, Command *command,
                              CommandBody *body) {
  const char *given[COMMON_FLAGS] = {0};
  CLI_TRY(parse(program, argc, command->argv, given, command->overrides));
  command->json = given[JSON];
  if (getenv("GPUPRIM_CUDA_HOMES"))
    CHECK(gpuprim_nvrtc_prefer(getenv("GPUPRIM_CUDA_HOMES")));
  if (given[HELP] || given[VERSION])
    return cli_buffered(command, given[HELP] ? print_own_help : print_version);
  if (!program->has_no_config && optind == argc)
    return CLI_FAIL(GPUPRIM_INVALID, "name a config, as in: %s config/histo256.ini (or see --help)",
                    program->name);
  if (!program->has_no_config)
    config_path = command->config_path = command->argv[optind++];
  command->device_is_given = given[DEVICE];
  if (given[DEVICE])
    CLI_TRY(cli_integer("device", given[DEVICE], 0, &command->device));
  command->inputs = (const char *const *)command->argv + optind;
  command->input_count = (size_t)(argc - optind);
  return cli_buffered(command, body);
}

int cli_main(const Program *program, int argc, char **argv, CommandBody *body) {
  cli_restart_clock();
  setvbuf(stderr, NULL, _IOLBF, 0); // so that the lines of several ranks do not mix
  static char out_buffer[1 << 16];
  setvbuf(stdout, out_buffer, _IOFBF, sizeof out_buffer);
  // Each batch of --each frees its results, as each band of an image does its buffer. The next
  // should not have to fault their pages in again.
  mallopt(M_MMAP_THRESHOLD, 16 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
  // The driver sets up eight queues, unless it is told that two streams are all we use.
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", "2", false);
  own_program = program;
  argv[0] = (char *)program->name; // for getopt's messages
  // A file size limit and a closed pipe are then errors that we can report.
  signal(SIGXFSZ, SIG_IGN);
  signal(SIGPIPE, SIG_IGN);
  Command command = {argv, .overrides = calloc((size_t)argc, sizeof(Override))};
  gpuprim_status status = command.overrides ? execute(program, argc, &command, body)
                                            : CLI_FAIL(GPUPRIM_FAILED, "out of host memory");
  gpuprim_config_destroy(command.config);
  free(command.overrides);
  return status == GPUPRIM_NO_GPU              ? GPUPRIM_FAILED
         : !status && command.has_failed_check ? EXIT_CHECK_FAILED
                                               : status;
}
