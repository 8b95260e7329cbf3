#include "tools/cli/cli.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_FLAGS = 32, LARGEST_INTEGER = 1000000, FLAG_COLUMN = 30 };
enum { HELP, VERSION, JSON, SET, DEVICE, COMMON_FLAGS };

static const Flag common_flags[COMMON_FLAGS] = {
    [HELP] = {"help", .help = "print this"},
    [VERSION] = {"version", .help = "print the version"},
    [JSON] = {"json", .help = "print one JSON object"},
    [SET] = {"set", "SECTION.KEY=VALUE", .help = "override a key of the config; repeatable"},
    [DEVICE] = {"device", "N", .help = "the GPU to use; default 0"},
};

static const char *program_name, *config_path;

void cli_say(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fprintf(stderr, "%s: ", program_name);
  vfprintf(stderr, format, arguments);
  fputc('\n', stderr);
  va_end(arguments);
}

gpuprim_status cli_check(gpuprim_status so_far, gpuprim_status status) {
  if (status == GPUPRIM_OK || so_far > GPUPRIM_MISMATCH)
    return so_far;
  // FILE:LINE stays at the start of the line, where editors look for it.
  const char *message = gpuprim_error_message();
  if (config_path && strstr(message, config_path) == message && message[strlen(config_path)] == ':')
    fprintf(stderr, "%s\n", message);
  else
    cli_say("%s", message);
  return status;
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

static const Flag *flag_at(const Program *program, int index) {
  return index < COMMON_FLAGS ? &common_flags[index] : &program->flags[index - COMMON_FLAGS];
}

static void print_flag(FILE *out, const Flag *flag) {
  int width = fprintf(out, "  --%s %s", flag->name, flag->argument ? flag->argument : "");
  fprintf(out, "%*s%s%s\n", FLAG_COLUMN - width, "", flag->config_key ? "sets " : flag->help,
          flag->config_key ? flag->config_key : "");
}

static gpuprim_status print_help(const Program *program, FILE *out) {
  fprintf(out, "Usage: %s %s [OPTION...]\n%s\n\nOptions:\n", program->name, program->operands,
          program->about);
  for (const Flag *flag = program->flags; flag->name; flag++)
    print_flag(out, flag);
  for (int i = COMMON_FLAGS - 1; i >= 0; i--)
    print_flag(out, &common_flags[i]);
  const char *section = "";
  for (size_t i = 0; i < gpuprim_option_count(); i++) {
    gpuprim_option_info option = {.size = sizeof option};
    CHECK(gpuprim_option_get(i, &option));
    if (strcmp(section, option.section) != 0)
      fprintf(out, "\nKeys of [%s]:\n", section = option.section);
    fprintf(out, "  %-*s%s\n", FLAG_COLUMN - 2, option.key, option.help);
  }
  fputs("\nExit status: 0 done, 1 verification failed, 2 bad arguments, config or input,\n"
        "3 the machine failed.\n",
        out);
  return GPUPRIM_OK;
}

static char *trim(char *text) {
  char *end = text + strlen(text);
  while (end > text && isspace((unsigned char)end[-1]))
    *--end = '\0';
  return text + strspn(text, " \t");
}

typedef struct {
  const char *key; // NULL: `text` is KEY=VALUE
  char *text;
} Override;

static gpuprim_status apply(gpuprim_config *config, Override override) {
  if (override.key)
    return cli_check(GPUPRIM_OK, gpuprim_config_set(config, override.key, override.text));
  char *equals = strchr(override.text, '=');
  if (!equals)
    return CLI_FAIL(GPUPRIM_INVALID, "--set %s: write it as section.key=value", override.text);
  *equals = '\0';
  return cli_check(GPUPRIM_OK, gpuprim_config_set(config, trim(override.text), trim(equals + 1)));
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
    const char **value = index < COMMON_FLAGS ? &given[index] : flag->value;
    if (value)
      *value = flag->argument ? optarg : "";
    if (index == SET || flag->config_key)
      *overrides++ = (Override){flag->config_key, optarg};
  }
  return GPUPRIM_OK;
}

static gpuprim_status execute(const Program *program, int argc, char **argv, Override *overrides,
                              Command *command, gpuprim_status (*body)(const Command *)) {
  const char *given[COMMON_FLAGS] = {[DEVICE] = "0"};
  CLI_TRY(parse(program, argc, argv, given, overrides));
  command->json = given[JSON];
  if (given[HELP])
    return print_help(program, command->out);
  if (given[VERSION]) {
    fprintf(command->out,
            command->json ? "{\"program\": \"%s\", \"version\": \"%s\"}\n" : "%s %s\n",
            program->name, gpuprim_version());
    return GPUPRIM_OK;
  }
  if (optind == argc)
    return CLI_FAIL(GPUPRIM_INVALID, "name a config, as in: %s config/histo256.ini (or see --help)",
                    program->name);
  CLI_TRY(cli_integer("device", given[DEVICE], 0, &command->device));
  config_path = argv[optind];
  command->inputs = (const char *const *)argv + optind + 1;
  command->input_count = (size_t)(argc - optind - 1);
  CHECK(gpuprim_config_read(&command->config, config_path));
  for (; overrides->text; overrides++)
    CLI_TRY(apply(command->config, *overrides));
  return body(command);
}

int cli_main(const Program *program, int argc, char **argv,
             gpuprim_status (*body)(const Command *command)) {
  program_name = program->name;
  argv[0] = (char *)program->name; // for getopt's messages
  signal(SIGXFSZ, SIG_IGN);        // a file size limit is then an error that we can report
  char *output = NULL;
  size_t size = 0;
  Command command = {.out = open_memstream(&output, &size)};
  Override *overrides = calloc((size_t)argc, sizeof *overrides);
  gpuprim_status status = command.out && overrides
                              ? execute(program, argc, argv, overrides, &command, body)
                              : CLI_FAIL(GPUPRIM_FAILED, "out of host memory");
  bool whole = command.out && !ferror(command.out);
  whole = command.out && fclose(command.out) == 0 && whole;
  if (status <= GPUPRIM_MISMATCH &&
      (!whole || fwrite(output, 1, size, stdout) != size || fflush(stdout) != 0))
    status = CLI_FAIL(GPUPRIM_FAILED, "cannot write the result: %s", strerror(errno));
  gpuprim_config_destroy(command.config);
  free(overrides);
  free(output);
  return status == GPUPRIM_NO_GPU ? GPUPRIM_FAILED : status;
}
