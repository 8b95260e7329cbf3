#include "runtime/compile.h"

#include "runtime/ptx.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const struct {
  const char *text;
  int since_version;
  bool only_built_in;
} options[] = {
    {"--std=c++17", 0, false},
    {"--device-as-default-execution-space", 0, false}, // or a generic lambda is taken for host code
    {"--fmad=false", 0, true}, // a fused multiply-add would differ from the CPU in the last bit
    {"--ptxas-options=-v", 0, false},
    {"--no-source-include", 1201, true},
    {"--minimal", 1204, true},
    {"--no-cache", 1209, false}, // NVRTC's own cache starts the driver and swallows ptxas's report
};

static bool applies(size_t option, bool is_users) {
  return !is_users || !options[option].only_built_in;
}

void compile_describe(bool is_users, Text *description) {
  text_printf(description, "options");
  for (size_t i = 0; i < LENGTH(options); i++)
    if (applies(i, is_users))
      text_printf(description, " %s", options[i].text);
  text_printf(description, "\n");
}

static Status choose_target(const Nvrtc *nvrtc, int wanted, bool allow_ptx_only, int *target) {
  int supported[256], count;
  TRY(NVRTC(nvrtc, GetNumSupportedArchs, &count));
  if (count > (int)LENGTH(supported))
    return FAIL(FAILED, "NVRTC lists %d architectures, more than expected", count);
  TRY(NVRTC(nvrtc, GetSupportedArchs, supported));
  *target = 0;
  for (int i = 0; i < count; i++)
    if (supported[i] == wanted || (allow_ptx_only && supported[i] < wanted))
      *target = MAX(*target, supported[i]);
  if (*target)
    return OK;
  error_format("NVRTC %d.%d cannot compile for sm_%d; it has", nvrtc->version / 100,
               nvrtc->version % 100, wanted);
  for (int i = 0; i < count; i++)
    error_format("%s sm_%d", error_message(), supported[i]);
  return allow_ptx_only ? FAILED : INVALID;
}

// The number that stands before the first `label`, as in "32 registers".
static unsigned number_before(const char *log, const char *label) {
  const char *at = strstr(log, label);
  if (!at)
    return 0;
  while (at > log && isdigit((unsigned char)at[-1]))
    at--;
  return (unsigned)strtoul(at, NULL, 10);
}

// Cuts the log down to the report on one kernel.
static Resources read_resources(char *log, const char *symbol) {
  static const char heading[] = "Compiling entry function '";
  size_t length = strlen(symbol);
  for (char *at = log; (at = strstr(at, heading));) {
    *at = '\0';
    at += strlen(heading);
    if (strncmp(at, symbol, length) == 0 && at[length] == '\'')
      log = at;
  }
  return (Resources){.registers = number_before(log, " registers"),
                     .stack_bytes = number_before(log, " bytes stack frame"),
                     .spill_store_bytes = number_before(log, " bytes spill stores"),
                     .spill_load_bytes = number_before(log, " bytes spill loads"),
                     .static_shared_bytes = number_before(log, " bytes smem")};
}

static Status fetch(const Nvrtc *nvrtc, nvrtcProgram program, const char *get_size_name,
                    const char *get_name, __typeof__(nvrtcGetPTXSize) *get_size,
                    __typeof__(nvrtcGetPTX) *get, Text *text) {
  size_t size;
  TRY(nvrtc_check(nvrtc, OK, get_size(program, &size), get_size_name));
  char *bytes = text_extend(text, size);
  return bytes ? nvrtc_check(nvrtc, OK, get(program, bytes), get_name) : OUT_OF_MEMORY();
}

#define FETCH(nvrtc, program, what, text)                                                          \
  fetch(nvrtc, program, "nvrtcGet" #what "Size", "nvrtcGet" #what, (nvrtc)->Get##what##Size,       \
        (nvrtc)->Get##what, text)

static void gather_options(const Nvrtc *nvrtc, const CompilerInput *input, int target, bool native,
                           Strings *chosen) {
  strings_add(chosen, "--gpu-architecture=%s_%d", native ? "sm" : "compute", target);
  for (size_t i = 0; i < LENGTH(options); i++)
    if (nvrtc->version >= options[i].since_version && applies(i, input->path))
      strings_add(chosen, "%s", options[i].text);
  for (size_t i = 0; i < input->options.count; i++)
    strings_add(chosen, "%s", input->options.items[i]);
}

// The first error matters most, so the warnings before it must not push it out of the message.
static const char *from_first_error(const char *log) {
  const char *error = strstr(log, "error: ");
  while (error && error > log && error[-1] != '\n')
    error--;
  return error ? error : log;
}

static Status explain(const Nvrtc *nvrtc, nvrtcResult result, const CompilerInput *input,
                      const Binary *binary, const char *log) {
  bool is_users_fault =
      result == NVRTC_ERROR_COMPILATION || (input->path && result == NVRTC_ERROR_INVALID_OPTION);
  if (!is_users_fault)
    return FAIL(FAILED, "nvrtcCompileProgram failed on kernel %s (%s)%s%s", binary->name,
                nvrtc->GetErrorString(result), *log ? ":\n" : "", log);
  log = from_first_error(log);
  if (!input->function || strstr(log, "__nv_name_map") != log)
    return FAIL(INVALID, "kernel %s does not compile:\n%s", binary->name, log);
  Text kernels = {0};
  source_list_kernels(text_string(&binary->artifacts[ARTIFACT_SOURCE]), &kernels);
  error_format("%s has no kernel %s: name one __global__ function, with its namespace and any "
               "template arguments%s%s",
               input->path, input->function, kernels.size ? "; it has " : "",
               text_string(&kernels));
  text_free(&kernels);
  return INVALID;
}

static const char warning_mark[] = "\n// warning: ";

static void keep_warnings(const char *log, Text *ptx) {
  for (const char *line = log; *line; line += strspn(line, "\n")) {
    size_t length = strcspn(line, "\n");
    const char *word = memmem(line, length, "warning", strlen("warning"));
    if (word && word > line && word[-1] == ' ' && *line != ' ' && strncmp(line, "Remark", 6) != 0)
      text_printf(ptx, "%s%.*s\n", warning_mark, (int)length, line);
    line += length;
  }
}

void compile_warnings(const Binary *binary, Strings *lines) {
  for (const char *at = text_string(&binary->artifacts[ARTIFACT_PTX]);
       (at = strstr(at, warning_mark));) {
    at += strlen(warning_mark);
    strings_add(lines, "%.*s", (int)strcspn(at, "\n"), at);
  }
}

static Status build(const Nvrtc *nvrtc, nvrtcProgram program, const CompilerInput *input,
                    const Strings *chosen, Binary *binary, Text *log) {
  TRY(strings_check(chosen));
  if (input->function)
    TRY(NVRTC(nvrtc, AddNameExpression, program, input->function));
  nvrtcResult result =
      nvrtc->CompileProgram(program, (int)chosen->count, (const char *const *)chosen->items);
  TRY(FETCH(nvrtc, program, ProgramLog, log));
  if (result != NVRTC_SUCCESS)
    return explain(nvrtc, result, input, binary, text_string(log));
  if (input->function) {
    const char *symbol;
    TRY(NVRTC(nvrtc, GetLoweredName, program, input->function, &symbol));
    text_printf(&binary->symbol, "%s", symbol);
    TRY(text_check(&binary->symbol));
  }
  Text *ptx = &binary->artifacts[ARTIFACT_PTX];
  TRY(FETCH(nvrtc, program, PTX, ptx));
  ptx->size = strlen(text_string(ptx));
  if (input->path)
    keep_warnings(text_string(log), ptx);
  binary->resources = read_resources(log->data, binary_symbol(binary));
  return text_check(ptx);
}

Status compile(const Nvrtc *nvrtc, const CompilerInput *input, bool allow_ptx_only,
               Binary *binary) {
  int target;
  nvrtcProgram program;
  TRY(choose_target(nvrtc, binary->architecture, allow_ptx_only, &target));
  TRY(NVRTC(nvrtc, CreateProgram, &program, text_string(&binary->artifacts[ARTIFACT_SOURCE]),
            input->path ? input->path : binary->name, (int)input->header_names.count,
            (const char *const *)input->header_texts.items,
            (const char *const *)input->header_names.items));
  bool native = target == binary->architecture;
  Strings chosen = {0};
  Text log = {0};
  gather_options(nvrtc, input, target, native, &chosen);
  if (binary->has_line_info)
    strings_add(&chosen, "--generate-line-info");
  Status status = build(nvrtc, program, input, &chosen, binary, &log);
  if (status == OK && native)
    status = FETCH(nvrtc, program, CUBIN, &binary->artifacts[ARTIFACT_CUBIN]);
  strings_free(&chosen);
  text_free(&log);
  return nvrtc_check(nvrtc, status, nvrtc->DestroyProgram(&program), "nvrtcDestroyProgram");
}
