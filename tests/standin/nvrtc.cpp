// A stand-in for NVRTC. Its "cubin" is the kernel as a shared object of the host, and its "PTX" is
// the same in hexadecimal.
#include "tests/standin/environment.hpp"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <regex>
#include <sstream>
#include <vector>

#pragma GCC visibility push(default)
#include <nvrtc.h>
#pragma GCC visibility pop

// Built in, so that a change to either changes this library, and with it the cache key.
asm(".pushsection .rodata\n"
    "prelude: .incbin \"tests/standin/abi.hpp\"\n"
    ".incbin \"tests/standin/prelude.hpp\"\n"
    ".byte 0\n"
    ".popsection");
extern "C" __attribute__((visibility("hidden"))) const char prelude[];

struct _nvrtcProgram {
  std::string source, function, symbol, log, ptx = "//", cubin;
};

namespace {

const int architectures[] = {75, 80, 86, 89, 90, 100, 120};
standin::Failure failure{"STANDIN_FAIL_NVRTC_CALL"};

std::string entry(const std::string &symbol, const std::string &function,
                  const std::string &bounds) {
  return "\nextern \"C\" __attribute__((visibility(\"default\"))) const standin::Entry "
         "standin_entry_" +
         symbol + " = standin::Binding<" + function + ">::entry" +
         (bounds.empty() ? "()" : bounds) + ";\n";
}

std::string for_the_host(const _nvrtcProgram &program) {
  const std::string &source = program.source;
  static const std::regex dynamic(R"(extern __shared__ ([^;]+) (\w+)\[\];)");
  static const std::regex fixed(R"(__shared__ ([^;\[]+) (\w+)((\[[^;]*\])?);)");
  static const std::regex kernel(R"(__global__ void\s+(__launch_bounds__(\(.*?\))\s+)?(\w+)\()");
  std::string text = std::regex_replace(
      source, dynamic, "auto *$2 = static_cast<$1 *>(standin::machine->dynamic_shared);");
  text = std::regex_replace(
      text, fixed, "struct $2_ { $1 value$3; }; auto &$2 = standin::Shared<$2_>::get().value;");
  for (std::sregex_iterator at(source.begin(), source.end(), kernel), end; at != end; ++at)
    if (program.function.empty())
      text += entry(at->str(3), at->str(3), at->str(2));
    else if (at->str(3) == program.symbol)
      text += entry(program.symbol, program.function, at->str(2));
  return prelude + text;
}

std::string contents(const std::string &path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

// The headers that the compiler listed in a make rule, as NVRTC's time trace gives them.
void write_trace(const std::string &path, const std::string &rule) {
  static const std::regex header(R"( (/(\\ |\S)+))"), escape(R"(\\ )");
  const std::string event = R"({"name": "Processing Header File", "args": {"detail": ")";
  std::ofstream trace(path + ".json");
  trace << R"({"traceEvents": [)" << event << "__nv_nvrtc_builtin_header.h\"}}";
  for (std::sregex_iterator at(rule.begin(), rule.end(), header), end; at != end; ++at)
    trace << ", " << event << std::regex_replace(at->str(1), escape, " ") << "\"}}";
  trace << "]}";
}

bool compile(_nvrtcProgram &program, const std::vector<std::string> &options) {
  std::string flags, trace;
  for (const std::string &option : options)
    if (option.rfind("--include-path=", 0) == 0)
      flags += " '-I" + option.substr(option.find('=') + 1) + "'";
    else if (option.rfind("-D", 0) == 0)
      flags += " '" + option + "'";
    else if (option.rfind("--fdevice-time-trace=", 0) == 0)
      trace = option.substr(option.find('=') + 1);
  std::string folder = std::filesystem::temp_directory_path() / "gpuprim-standin-XXXXXX";
  if (!mkdtemp(folder.data()))
    return false;
  std::ofstream(folder + "/kernel.cpp") << for_the_host(program);
  const std::string command =
      "cd '" + folder + "' && " STANDIN_COMPILER " -MMD -MF rule kernel.cpp -o kernel.so 2>log" +
      flags;
  const bool compiled = system(command.c_str()) == 0;
  program.log = contents(folder + "/log");
  program.cubin = contents(folder + "/kernel.so");
  if (!trace.empty())
    write_trace(trace, contents(folder + "/rule"));
  std::filesystem::remove_all(folder);
  for (const unsigned char byte : program.cubin)
    program.ptx += {"0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
  return compiled;
}

template <class T> nvrtcResult give(const char *function, T *to, const T *from, size_t count = 1) {
  if (failure.strikes(function))
    return NVRTC_ERROR_INTERNAL_ERROR;
  std::copy_n(from, count, to);
  return NVRTC_SUCCESS;
}

} // namespace

const char *nvrtcGetErrorString(nvrtcResult result) {
  return result == NVRTC_ERROR_COMPILATION ? "NVRTC_ERROR_COMPILATION"
                                           : "NVRTC_ERROR_INTERNAL_ERROR";
}

nvrtcResult nvrtcVersion(int *major, int *minor) {
  const int newest = 13;
  *minor = 0;
  return give(__func__, major, &newest);
}

nvrtcResult nvrtcGetNumSupportedArchs(int *numArchs) {
  const int count = std::size(architectures);
  return give(__func__, numArchs, &count);
}

nvrtcResult nvrtcGetSupportedArchs(int *supportedArchs) {
  return give(__func__, supportedArchs, architectures, std::size(architectures));
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram *prog, const char *src, const char *, int,
                               const char *const *, const char *const *) {
  if (failure.strikes(__func__))
    return NVRTC_ERROR_INTERNAL_ERROR;
  *prog = new _nvrtcProgram;
  (*prog)->source = src;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram *prog) {
  delete *prog;
  return failure.strikes(__func__) ? NVRTC_ERROR_INTERNAL_ERROR : NVRTC_SUCCESS;
}

nvrtcResult nvrtcAddNameExpression(nvrtcProgram prog, const char *const name_expression) {
  prog->function = name_expression;
  prog->symbol = prog->function.substr(0, prog->function.find('<'));
  return failure.strikes(__func__) ? NVRTC_ERROR_INTERNAL_ERROR : NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetLoweredName(nvrtcProgram prog, const char *const, const char **lowered_name) {
  const char *const symbol = prog->symbol.c_str();
  return give(__func__, lowered_name, &symbol);
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram prog, int numOptions, const char *const *options) {
  if (failure.strikes(__func__))
    return NVRTC_ERROR_INTERNAL_ERROR;
  return compile(*prog, {options, options + numOptions}) ? NVRTC_SUCCESS : NVRTC_ERROR_COMPILATION;
}

#define OUTPUT(Name, member, terminator, size_name, name)                                          \
  nvrtcResult nvrtcGet##Name##Size(nvrtcProgram prog, size_t *(size_name)) {                       \
    const size_t bytes = prog->member.size() + (terminator);                                       \
    return give(__func__, size_name, &bytes);                                                      \
  }                                                                                                \
  nvrtcResult nvrtcGet##Name(nvrtcProgram prog, char *(name)) {                                    \
    return give(__func__, name, prog->member.c_str(), prog->member.size() + (terminator));         \
  }
OUTPUT(ProgramLog, log, 1, logSizeRet, log)
OUTPUT(PTX, ptx, 1, ptxSizeRet, ptx)
OUTPUT(CUBIN, cubin, 0, cubinSizeRet, cubin)
