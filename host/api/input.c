#include "host/io/input.h"

#include "host/api/api.h"
#include "host/engine/job_inputs.h"
#include "host/engine/op.h"
#include "host/io/formats/format.h"
#include "host/io/named_inputs.h"
#include "host/io/places.h"

#include <stdlib.h>

// A primitive that reads no input gets an empty one.
static Status open_empty(Input **input, const Config *config, const Op *op, size_t path_count) {
  bool is_users = op->reads == READS_ARGUMENTS;
  if (path_count)
    return FAIL(INVALID, "[%s] reads no input: %s", op->section.name,
                is_users ? "name a buffer's file with --set arg.NAME.file=FILE"
                         : "to write a file, use -o");
  for (const Setting *each = config->settings; each; each = each->next)
    if (each->section == &input_section && each->option && strcmp(each->key, "chunk") != 0)
      return REFUSE(each, "[%s] reads no input%s", op->section.name,
                    is_users ? ": put this key in [arg.NAME]"
                             : ", and has its own points and type");
  return (*input = calloc(1, sizeof **input)) ? OK : OUT_OF_MEMORY();
}

Status gpuprim_input_open(Input **input, const Config *config, const char *const *paths,
                          size_t path_count) {
  REQUIRE(input);
  *input = NULL;
  REQUIRE(config);
  for (size_t i = 0; i < path_count; i++) {
    REQUIRE(paths);
    REQUIRE(paths[i]);
  }
  const Op *op = op_of(config);
  if (op && op->reads != READS_INPUT)
    return open_empty(input, config, op, path_count);
  InputNames names;
  TRY(job_input_names(config, &names));
  Grouping grouping;
  if (grouping_offsets_setting(config))
    TRY(grouping_configure(&grouping, config));
  return named_inputs_open(input, config, &names, grouping_offsets_setting(config), paths,
                           path_count);
}

void gpuprim_input_close(Input *input) { input_close(input); }

size_t gpuprim_input_part_count(const Input *input) { return input ? input->parts.count : 0; }

static Status check_part(const Input *input, size_t index) {
  return index < input->parts.count
             ? OK
             : FAIL(INVALID, "no part %zu: the input has %zu", index, input->parts.count);
}

Status gpuprim_input_get_part(const Input *input, size_t index, gpuprim_part_info *info) {
  REQUIRE(input);
  REQUIRE(info);
  TRY(check_part(input, index));
  const Part *part = &input->parts.items[index];
  static const char *const cells[] = {
      [MEANS_TIME] = "time", [MEANS_TEXT] = "text", [MEANS_KEY] = NULL};
  const char *kind;
  TRY(input_part_kind(input, index, &kind));
  return copy_sized(
      info, &(gpuprim_part_info){.size = sizeof *info,
                                 .name = part_name(part),
                                 .type = part->unread ? NULL : type_name(part->type),
                                 .unread = part->unread,
                                 .channels = part->channels,
                                 .elements = part->count == UNKNOWN_COUNT
                                                 ? part->count
                                                 : part->count / input_width(input),
                                 .types = part->unread ? NULL : kind,
                                 .rank = part->lengths ? part->rank : 1,
                                 .shape = part->lengths ? part->lengths : &part->count,
                                 .member = part_tensor_name(part),
                                 .cells = cells[text_meaning(part, input_main_column(input))],
                                 .column = text_column_name(part, input_main_column(input))});
}

Status gpuprim_input_select(Input *input, size_t index) {
  REQUIRE(input);
  if (index != GPUPRIM_ALL_PARTS)
    TRY(check_part(input, index));
  input_select(input, index);
  return OK;
}

Status gpuprim_input_describe_places(const Input *input, const Config *config,
                                     const uint64_t *positions, size_t count, PlaceText *texts) {
  REQUIRE(input);
  REQUIRE(config);
  REQUIRE(positions);
  REQUIRE(texts);
  return input_describe_places(input, config, positions, count, texts);
}
