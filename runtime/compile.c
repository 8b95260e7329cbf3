#include "runtime/compile.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
  const char *text;
  int since_version;
} options[] = {
    {"--std=c++17", 0},
    {"--device-as-default-execution-space", 0}, // or a generic lambda is taken for host code
    {"--fmad=false", 0}, // a fused multiply-add would differ from the CPU in the last bit
    {"--ptxas-options=-v", 0},
    {"--no-source-include", 1201},
    {"--minimal", 1204},
    {"--no-cache", 1209}, // NVRTC's own cache starts the driver and swallows the ptxas report
};

void compile_describe(const NvrtcFile *file, Text *description) {
  text_printf(description, "nvrtc %s\noptions", file->build);
  for (size_t i = 0; i < LENGTH(options); i++)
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

static Resources read_resources(const char *log) {
  const char *entry = strstr(log, "Compiling entry function");
  log = entry ? entry : log;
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

static Status build(const Nvrtc *nvrtc, nvrtcProgram program, int target, Binary *binary,
                    Text *log) {
  bool native = target == binary->architecture;
  char architecture[64];
  snprintf(architecture, sizeof architecture, "--gpu-architecture=%s_%d", native ? "sm" : "compute",
           target);
  const char *chosen[LENGTH(options) + 1] = {architecture};
  int count = 1;
  for (size_t i = 0; i < LENGTH(options); i++)
    if (nvrtc->version >= options[i].since_version)
      chosen[count++] = options[i].text;

  nvrtcResult result = nvrtc->CompileProgram(program, count, chosen);
  TRY(FETCH(nvrtc, program, ProgramLog, log));
  if (result != NVRTC_SUCCESS)
    return FAIL(result == NVRTC_ERROR_COMPILATION ? INVALID : FAILED,
                "nvrtcCompileProgram failed on kernel %s (%s)%s%s", binary->name,
                nvrtc->GetErrorString(result), *text_string(log) ? ":\n" : "", text_string(log));
  binary->resources = read_resources(text_string(log));
  Text *ptx = &binary->parts[PART_PTX];
  TRY(FETCH(nvrtc, program, PTX, ptx));
  ptx->size = strlen(text_string(ptx));
  return native ? FETCH(nvrtc, program, CUBIN, &binary->parts[PART_CUBIN]) : OK;
}

Status compile(const NvrtcFile *file, bool allow_ptx_only, Binary *binary) {
  Nvrtc nvrtc;
  int target;
  nvrtcProgram program;
  TRY(nvrtc_open(file, &nvrtc));
  TRY(choose_target(&nvrtc, binary->architecture, allow_ptx_only, &target));
  TRY(NVRTC(&nvrtc, CreateProgram, &program, text_string(&binary->parts[PART_SOURCE]), binary->name,
            0, NULL, NULL));
  Text log = {0};
  Status status = build(&nvrtc, program, target, binary, &log);
  text_free(&log);
  return nvrtc_check(&nvrtc, status, nvrtc.DestroyProgram(&program), "nvrtcDestroyProgram");
}
