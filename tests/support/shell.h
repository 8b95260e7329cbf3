// Running the programs as a user would. $ROOT is the project's root.
#ifndef GPUPRIM_TESTS_SUPPORT_SHELL_H
#define GPUPRIM_TESTS_SUPPORT_SHELL_H

#include "tests/support/harness.h"

#include <cjson/cJSON.h>

// The start of a command that runs a shipped config.
#define RUN_ON_CPU(config) "gpuprim-run \"$ROOT/config/" config ".ini\" --backend cpu "

typedef struct {
  const char *command;
  int status;
  char *out, *err;
} Outcome;

Outcome shell(const char *command);
// The command must succeed. Gives its stdout.
const char *succeed(const char *command);
// The command must succeed and print one JSON value.
const cJSON *shell_json(const char *command);
// `path` is names and indices, as in kernels/0/cache. Gives a string's text, or other values as
// JSON.
const char *json_at(const cJSON *json, const char *path);

// The status, an empty stdout, and `part` on stderr.
#define assert_fails(outcome, status, part) check_fails(outcome, status, part, __FILE__, __LINE__)
void check_fails(Outcome outcome, int status, const char *part, const char *file, int line);

#endif
