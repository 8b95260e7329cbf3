#include "tests/support/shell.h"

#include <ctype.h>
#include <sys/wait.h>

Outcome shell(const char *command) {
  int status = system(format("(%s) >.out 2>.err </dev/null", command));
  return (Outcome){command, WIFEXITED(status) ? WEXITSTATUS(status) : -1, read_text(".out"),
                   read_text(".err")};
}

const char *succeed(const char *command) {
  Outcome outcome = shell(command);
  if (outcome.status != 0)
    FAIL_TEST("%s: status %d: %.900s", command, outcome.status, outcome.err);
  return outcome.out;
}

static void release_json(void *json) { cJSON_Delete(json); }

const cJSON *shell_json(const char *command) {
  Outcome outcome = shell(command);
  cJSON *json = outcome.status == 0 ? cJSON_ParseWithOpts(outcome.out, NULL, true) : NULL;
  if (!json)
    FAIL_TEST("%s: status %d: %.300s %.900s", command, outcome.status, outcome.out, outcome.err);
  return keep(json, release_json);
}

const char *json_at(const cJSON *json, const char *path) {
  for (char *rest = format("%s", path), *step; (step = strsep(&rest, "/"));)
    json = isdigit((unsigned char)*step) ? cJSON_GetArrayItem(json, (int)strtol(step, NULL, 10))
                                         : cJSON_GetObjectItemCaseSensitive(json, step);
  if (!json)
    FAIL_TEST("the JSON has no %s", path);
  return cJSON_IsString(json) ? json->valuestring : keep(cJSON_PrintUnformatted(json), free);
}

void check_fails(Outcome outcome, int status, const char *part, const char *file, int line) {
  if (outcome.status != status || *outcome.out)
    fail_at(file, line,
            format("%s: status %d, not %d; stdout '%.80s'; stderr %.900s", outcome.command,
                   outcome.status, status, outcome.out, outcome.err));
  check_contains(outcome.err, part, file, line);
}
