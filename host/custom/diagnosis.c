#include "host/base/names.h"
#include "host/custom/custom.h"
#include "runtime/ptx.h"

static Status check_parameter(const Argument *argument, size_t index, Parameter parameter,
                              const char *kernel) {
  static const char *const kinds[] = {[PARAMETER_INTEGER] = "an integer", "a real", "a pointer"};
  const char *title = argument->heading->title, *what = argument->is_buffer ? "a pointer" : "one ",
             *type = argument->is_buffer ? "" : type_name(argument->type);
  size_t given = argument->is_buffer ? sizeof(CUdeviceptr) : type_size(argument->type);
  bool is_real = !argument->is_buffer && (argument->type == F32 || argument->type == F64);
  if (parameter.bytes && given != parameter.bytes)
    return REFUSE(argument->heading, "[%s] is %s%s, of %zu bytes, but parameter %zu of %s has %zu",
                  title, what, type, given, index + 1, kernel, parameter.bytes);
  if (parameter.kind == PARAMETER_POINTER
          ? !argument->is_buffer && !argument->is_null
          : parameter.kind && is_real != (parameter.kind == PARAMETER_REAL))
    return REFUSE(
        argument->heading,
        "[%s] is %s%s, but parameter %zu of %s is %s: check its type, and the order of args", title,
        what, type, index + 1, kernel, kinds[parameter.kind]);
  return OK;
}

Status custom_check_parameters(const Custom *custom, const Kernel *kernel) {
  const char *ptx = text_string(&kernel->binary.artifacts[ARTIFACT_PTX]);
  Parameter parameters[MOST_ARGUMENTS] = {0};
  size_t count;
  if (!ptx_read_parameters(ptx, binary_symbol(&kernel->binary), parameters, MOST_ARGUMENTS,
                           &count)) {
    if (!kernel->function)
      return *ptx && kernel_is_ready(kernel) ? kernel_refuse_symbol(kernel) : OK;
    TRY(kernel_parameter_count(kernel, &count));
  }
  if (count != custom->argument_count)
    return REFUSE_SECTION(custom->config, "custom", "%s takes %zu arguments, but args has %zu",
                          custom->name, count, custom->argument_count);
  for (size_t i = 0; i < count; i++) {
    if (kernel->function)
      TRY(kernel_parameter_bytes(kernel, i, &parameters[i].bytes));
    TRY(check_parameter(&custom->arguments[i], i, parameters[i], custom->name));
  }
  return OK;
}

// The PTX does not tell one pointer from another, but the source's names may. Only a warning,
// since a caller may swap two buffers on purpose.
Status custom_doubt_order(const Custom *custom, Warnings *warnings) {
  Strings names = {0};
  source_list_parameters(text_string(&custom->source.text), custom->name, &names);
  size_t count = !names.failed && names.count == custom->argument_count ? names.count : 0;
  for (size_t given = 0; given < count; given++) {
    const char *name = title_name(custom->arguments[given].heading->title);
    size_t declared = 0;
    while (declared < count && strcmp(names.items[declared], name) != 0)
      declared++;
    if (declared < count &&
        strcmp(title_name(custom->arguments[declared].heading->title), name) != 0) {
      warn(warnings, "%s is argument %zu, but %s calls parameter %zu so: check the order of args",
           name, given + 1, custom->name, declared + 1);
      break;
    }
  }
  Status status = strings_check(&names);
  strings_free(&names);
  return status;
}

// Below its first error the compiler quotes the line, and below that it points at a token.
static const char *blamed_token(const char *error) {
  const char *line = strchr(error, '\n'), *marks = line ? strchr(line + 1, '\n') : NULL;
  size_t column = marks ? 1 + strspn(marks + 1, " \t") : 0;
  return marks && marks[column] == '^' && line + column < marks ? line + column : NULL;
}

void custom_explain_clash(const Config *config) {
  const char *error = strstr(error_message(), "error: "),
             *token = error && strncmp(error, "error: expected", strlen("error: expected")) == 0
                          ? blamed_token(error)
                          : NULL;
  size_t length = token ? strspn(token, NAME_LETTERS) : 0;
  for (const Setting *each = NULL;
       length && (each = config_next_key(config, &define_section, each));)
    if (strlen(each->key) == length && memcmp(token, each->key, length) == 0) {
      error_format("[define] makes %s a macro, and the source seems to use that name itself: "
                   "rename one; %s",
                   each->key, error_message());
      return;
    }
}
