// The parts of --json. Numbers are written here, since cJSON would round 64-bit counts.
#ifndef GPUPRIM_TOOLS_CLI_JSON_H
#define GPUPRIM_TOOLS_CLI_JSON_H

#include "tools/cli/cli.h"

// Writes `before`, then `text` as a JSON string, or null.
gpuprim_status json_string(FILE *out, const char *before, const char *text);
// An object with a member for each field, or for each field's tolerance that is not 0.
gpuprim_status json_fields(FILE *out, const gpuprim_result *result, bool tolerances);
// A comma and the member "times", if the keys are times: those in ISO 8601.
gpuprim_status json_times(FILE *out, const gpuprim_result *result);
// Likewise "checks", if there are any.
gpuprim_status json_checks(FILE *out, const gpuprim_result *result);
// The members "kernels" and "helpers". A plan that is `reused` compiled nothing for this run.
gpuprim_status json_kernels(FILE *out, const gpuprim_plan *const *plans, size_t count, bool reused);
// A config's value: a number if it is plain digits, and otherwise a string.
gpuprim_status json_setting(FILE *out, const char *before, const char *value);
// A comma, and the member "settings".
gpuprim_status json_settings(FILE *out, const gpuprim_plan *plan);
// The members "files" and "generated", each after a comma.
gpuprim_status json_input(FILE *out, const char *const *files, size_t count, const char *generated);

#endif
