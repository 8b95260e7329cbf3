#include "tools/cli/listing.h"

#include "tools/cli/grid.h"
#include "tools/cli/json.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *type_of(const gpuprim_part_info *part) {
  return part->cells ? part->cells : part->type;
}

// A length that only reading can tell is `unknown`.
static void print_shape(FILE *out, const gpuprim_part_info *part, const char *unknown) {
  fputc('[', out);
  for (unsigned axis = 0; axis < part->rank; axis++) {
    fputs(axis ? ", " : "", out);
    if (part->shape[axis] == UINT64_MAX)
      fputs(unknown, out);
    else
      fprintf(out, "%" PRIu64, part->shape[axis]);
  }
  fputc(']', out);
}

static gpuprim_status print_json(FILE *out, const gpuprim_part_info *part) {
  CLI_TRY(json_string(out, "{\"input\": ", part->name));
  CLI_TRY(json_string(out, ", \"type\": ", type_of(part)));
  fputs(", \"shape\": ", out);
  print_shape(out, part, "null");
  if (part->unread)
    CLI_TRY(json_string(out, ", \"warning\": ", part->unread));
  fputs("}\n", out);
  return GPUPRIM_OK;
}

static gpuprim_status add_row(Grid *grid, const gpuprim_part_info *part) {
  char shape[GPUPRIM_PLACE_BYTES] = "";
  FILE *text = fmemopen(shape, sizeof shape - 1, "w");
  if (!text)
    return CLI_FAIL(GPUPRIM_FAILED, "out of host memory");
  print_shape(text, part, "rows");
  fclose(text);
  CLI_TRY(grid_add_row(grid, part->name, part->unread));
  if (part->unread)
    return GPUPRIM_OK;
  CLI_TRY(grid_add_text(grid, "type", type_of(part)));
  return grid_add_text(grid, "shape", shape);
}

static gpuprim_status print_parts(const Command *command, const gpuprim_input *input) {
  Grid grid = {.corner = "input"};
  gpuprim_status status = GPUPRIM_OK;
  bool are_tensors = true; // columns and files keep their order
  for (size_t i = 0; status == GPUPRIM_OK && i < gpuprim_input_part_count(input); i++) {
    gpuprim_part_info part = {.size = sizeof part};
    if ((status = cli_check(status, gpuprim_input_get_part(input, i, &part))) == GPUPRIM_OK)
      status = command->json ? print_json(command->out, &part) : add_row(&grid, &part);
    are_tensors &= part.member && !part.column;
  }
  if (status == GPUPRIM_OK) {
    if (are_tensors)
      grid_sort_by_name(&grid);
    grid_print(&grid, command->out, SIZE_MAX);
  }
  grid_free(&grid);
  return status;
}

static gpuprim_status copy_input_keys(const gpuprim_config *from, gpuprim_config *to) {
  for (size_t i = 0; i < gpuprim_option_count(); i++) {
    gpuprim_option_info option = {.size = sizeof option};
    char name[GPUPRIM_PLACE_BYTES];
    CHECK(gpuprim_option_get(i, &option));
    snprintf(name, sizeof name, "%s.%s", option.section, option.key);
    if (strcmp(option.section, "input") == 0 && strcmp(option.key, "column") != 0 &&
        gpuprim_config_get(from, name))
      CHECK(gpuprim_config_set(to, name, gpuprim_config_get(from, name)));
  }
  return cli_check(GPUPRIM_OK, gpuprim_config_set(to, "input.columns", "all"));
}

// NAME=FILE is listed as FILE.
static gpuprim_status open_all(const Command *command, const gpuprim_config *config,
                               const char *first, gpuprim_input **input) {
  const char **paths = (const char **)calloc(command->input_count + 1, sizeof *paths);
  size_t count = first != NULL;
  if (!paths)
    return CLI_FAIL(GPUPRIM_FAILED, "out of host memory");
  *paths = first;
  for (size_t i = 0; i < command->input_count; i++)
    paths[count++] = cli_file_of(command->inputs[i]);
  gpuprim_status status = cli_check(GPUPRIM_OK, gpuprim_input_open(input, config, paths, count));
  free((void *)paths);
  return status;
}

// A config is an .ini file, or a name that no file has.
static bool is_input(const char *path) {
  const char *extension = strrchr(path, '.');
  return extension ? strcmp(extension, ".ini") != 0
                   : strcmp(path, "-") == 0 || access(path, F_OK) == 0;
}

gpuprim_status list_inputs(Command *command) {
  const char *first = is_input(command->config_path) ? command->config_path : NULL;
  gpuprim_config *config = NULL;
  gpuprim_input *input = NULL;
  command->config_path = first ? NULL : command->config_path;
  CLI_TRY(cli_read_config(command));
  gpuprim_status status = cli_check(GPUPRIM_OK, gpuprim_config_create(&config));
  if (status == GPUPRIM_OK)
    status = copy_input_keys(command->config, config);
  if (status == GPUPRIM_OK)
    status = open_all(command, config, first, &input);
  if (status == GPUPRIM_OK)
    status = print_parts(command, input);
  gpuprim_input_close(input);
  gpuprim_config_destroy(config);
  return status;
}
