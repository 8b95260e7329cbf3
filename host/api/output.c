#include "host/io/output/output.h"

#include "host/api/api.h"
#include "host/engine/op.h"

Status gpuprim_output_open(Output **output, const char *path, const Config *config,
                           const Input *input) {
  REQUIRE(output);
  *output = NULL;
  REQUIRE(path);
  REQUIRE(config);
  const Op *op = op_of(config);
  if (op && op->reads == READS_ARGUMENTS)
    return FAIL(INVALID, "%s: [%s] writes each buffer by itself: use --set arg.NAME.save=%s", path,
                op->section.name, path);
  return output_open(output, path, config, input);
}

Status gpuprim_output_add_file(Output *output, const char *path, const Config *config,
                               const Input *input) {
  REQUIRE(output);
  if (output->entries || !output->temporary.file)
    return FAIL(INVALID, "%s: it has results already, which a further file would lack",
                output->temporary.path);
  while (output->next)
    output = output->next;
  return gpuprim_output_open(&output->next, path, config, input);
}

Status gpuprim_output_commit(Output *output) {
  REQUIRE(output);
  return output_commit(output);
}

void gpuprim_output_abandon(Output *output) {
  for (; output; output = output->next)
    temporary_unlink(&output->temporary);
}

void gpuprim_output_close(Output *output) { output_close(output); }
