// What the programs share: flags, the config they name, errors, and the way out.
#ifndef GPUPRIM_TOOLS_CLI_CLI_H
#define GPUPRIM_TOOLS_CLI_CLI_H

#include "host/gpuprim.h"

#include <stdbool.h>
#include <stdio.h>

typedef struct {
  const char *name;
  const char *argument; // NULL if it takes none
  const char *help;
  const char **value;     // receives the argument, or ""
  const char *config_key; // the flag is short for --set of this key
} Flag;

typedef struct {
  const char *name, *operands, *about;
  const Flag *flags; // ends with a row without a name
} Program;

typedef struct {
  gpuprim_config *config;
  const char *const *inputs;
  size_t input_count;
  bool json, device_is_given;
  int device;
  FILE *out; // reaches stdout only if the program succeeds
} Command;

// Parses the arguments, reads the config, calls `body`, and gives the exit status.
int cli_main(const Program *program, int argc, char **argv,
             gpuprim_status (*body)(const Command *command));

// Only rank 0 writes to stdout. The others put their rank in their messages.
void cli_set_rank(unsigned rank);
double cli_elapsed_ms(void);

// With a ? for each control character.
void cli_print_name(FILE *out, const char *name);
// A line on stderr that the next one, or any message, replaces.
__attribute__((format(printf, 1, 2))) void cli_show_line(const char *format, ...);
void cli_erase_line(void);
// One line on stderr, after the program's name.
__attribute__((format(printf, 1, 2))) void cli_say(const char *format, ...);
// Prints the library's message for `status`, unless an earlier failure has been printed.
gpuprim_status cli_check(gpuprim_status so_far, gpuprim_status status);
gpuprim_status cli_integer(const char *flag, const char *text, int least, int *value);

#define CLI_FAIL(status, ...) (cli_say(__VA_ARGS__), (status))
#define CLI_TRY(call)                                                                              \
  do {                                                                                             \
    gpuprim_status tried_ = (call);                                                                \
    if (tried_ != GPUPRIM_OK)                                                                      \
      return tried_;                                                                               \
  } while (0)
#define CHECK(call) CLI_TRY(cli_check(GPUPRIM_OK, call))

#endif
