// What the programs share: flags, the config they name, errors, and the way out.
#ifndef GPUPRIM_TOOLS_CLI_CLI_H
#define GPUPRIM_TOOLS_CLI_CLI_H

#include "host/gpuprim.h"
#include "tools/cli/held_output.h"

#include <stdbool.h>
#include <stdio.h>

enum { MOST_REPEATS = 32, EXIT_CHECK_FAILED = 4 };

typedef struct {
  const char *name;
  const char *argument; // NULL if it takes none
  const char *help;
  const char **value;     // receives the argument, or ""
  const char *config_key; // the flag is short for --set of this key; without an argument, to yes
  size_t *count;          // if not NULL, it is repeatable, and `value` has room for MOST_REPEATS
} Flag;

typedef struct {
  const char *name, *operands, *about;
  const Flag *flags; // ends with a row without a name
  bool has_no_config;
} Program;

typedef struct {
  const char *key; // NULL: `text` is KEY=VALUE
  const char *text;
} Override;

typedef struct {
  char **argv;
  const char *config_path;
  Override *overrides; // ends with a row without text
  gpuprim_config *config;
  const char *const *inputs; // the operands, after any config
  size_t input_count;
  bool json, device_is_given;
  bool has_failed_check; // the exit status then says so, though all went well
  int device;
  FILE *out;        // reaches stdout only if the program succeeds
  HeldOutput *held; // that has it
} Command;

typedef gpuprim_status CommandBody(Command *command);

// Parses the arguments, calls `body`, and gives the exit status.
int cli_main(const Program *program, int argc, char **argv, CommandBody *body);
// Calls `body` with a command->out of its own, and passes that on to stdout if it succeeds.
gpuprim_status cli_buffered(Command *command, CommandBody *body);
// Sets command->config afresh from the file and the flags.
gpuprim_status cli_read_config(Command *command);

// Only rank 0 writes to stdout. The others put their rank in their messages.
void cli_set_rank(unsigned rank);
void cli_restart_clock(void);
double cli_elapsed_ms(void);

// With a ? for each control character.
void cli_print_name(FILE *out, const char *name);
// The letters that it prints.
int cli_letter_count(const char *text);
// The columns of the terminal, or a usual number if stdout is none.
int cli_line_width(void);

typedef struct {
  char text[GPUPRIM_NUMBER_BYTES];
} CliText;
// In the unit that suits it, as "12.3 us" or "4.56 s".
CliText cli_duration(double microseconds);
// A line on stderr that the next one, or any message, replaces.
__attribute__((format(printf, 1, 2))) void cli_show_line(const char *format, ...);
void cli_erase_line(void);
// One line on stderr, after the program's name.
__attribute__((format(printf, 1, 2))) void cli_say(const char *format, ...);
// Each line of the library's `lines` as a warning, unless the last call has said it.
void cli_warn(const char *lines);
// Prints the library's message for `status`, unless an earlier failure has been printed.
gpuprim_status cli_check(gpuprim_status so_far, gpuprim_status status);
// The same for a message that is not this thread's.
void cli_say_error(const char *message);
gpuprim_status cli_number(const char *flag, const char *text, double *value);
gpuprim_status cli_integer(const char *flag, const char *text, int least, int *value);

// FILE, if the operand is NAME=FILE.
const char *cli_file_of(const char *input);

#define CLI_FAIL(status, ...) (cli_say(__VA_ARGS__), (status))
#define CLI_TRY(call)                                                                              \
  do {                                                                                             \
    gpuprim_status tried_ = (call);                                                                \
    if (tried_ != GPUPRIM_OK)                                                                      \
      return tried_;                                                                               \
  } while (0)
#define CHECK(call) CLI_TRY(cli_check(GPUPRIM_OK, call))

#endif
