#include "runtime/includes.h"

#include "runtime/files.h"
#include "runtime/user_source.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

__asm__(".pushsection .rodata\n"
        "c_library: .incbin \"runtime/c_library.cuh\"\n"
        ".byte 0\n"
        ".popsection");
extern __attribute__((visibility("hidden"))) const char c_library[];

static const char *const c_headers[] = {
    "assert.h", "cassert",  "cfloat",     "climits",  "cstddef", "cstdint",
    "cstdio",   "float.h",  "inttypes.h", "limits.h", "math.h",  "stdbool.h",
    "stddef.h", "stdint.h", "stdio.h",    "stdlib.h", "string.h"};

// Those that users include, which then include the rest.
static const char toolkit_headers[] =
    "{cu*.h,mma.h,cooperative_groups{,/*}.h,cub/{,*/}*.cuh,cuda/{,std/}[a-z]*,thrust/{,*/}*.h}";

static bool has_file(const char *folder, const char *name) {
  char path[PATH_MAX];
  return snprintf(path, sizeof path, "%s/%s", folder, name) < PATH_MAX && access(path, F_OK) == 0;
}

// Takes over `text`.
static void add_header(CompilerInput *input, const char *name, Text *text) {
  if (!strings_have(&input->header_names, name)) {
    strings_add(&input->header_names, "%s", name);
    strings_add(&input->header_texts, "%s", text_string(text));
  }
  input->header_texts.failed |= text->failed;
  text_free(text);
}

void includes_list(const char *folder, Strings *paths) {
  folder_match(folder, "*.{h,hh,hpp,hxx,cuh,inc,inl}", paths);
}

static void gather(const char *path, const char *text, const char *folder, Strings *seen,
                   Text *all) {
  text_printf(all, "%s\n", text);
  const char *slash = strrchr(path, '/');
  for (const char *at = text; (at = strstr(at, "include"));) {
    at += strlen("include");
    at += strspn(at, " \t");
    int length = *at == '"' || *at == '<' ? (int)strcspn(++at, "\">\n") : 0;
    char places[2][PATH_MAX], real[PATH_MAX];
    snprintf(places[0], PATH_MAX, "%.*s%.*s", slash && *at != '/' ? (int)(slash + 1 - path) : 0,
             path, length, at);
    snprintf(places[1], PATH_MAX, "%s/%.*s", folder ? folder : ".", length, at);
    if (!length || !(realpath(places[0], real) || realpath(places[1], real)) ||
        strings_have(seen, real))
      continue;
    Text header = {0};
    strings_add(seen, "%s", real);
    if (!seen->failed && user_source_read(real, &header, &(bool){false}) == OK)
      gather(real, text_string(&header), folder, seen, all);
    text_free(&header);
  }
}

void includes_gather(const char *path, const char *text, const char *folder, Text *all) {
  Strings seen = {0};
  gather(path, text, folder, &seen, all);
  all->failed |= seen.failed;
  strings_free(&seen);
}

const char *includes_c_library(void) { return c_library; }

// NVRTC stumbles over a byte order mark, so it gets a copy of a header that has one.
void includes_add_folder(CompilerInput *input, const char *folder, Strings *copied) {
  Strings paths = {0};
  includes_list(folder, &paths);
  strings_add(&input->options, "--include-path=%s", folder);
  for (size_t i = 0; i < paths.count; i++) {
    Text text = {0};
    bool has_mark;
    if (user_source_read(paths.items[i], &text, &has_mark) == OK && has_mark) {
      strings_add(copied, "%s", paths.items[i]);
      add_header(input, strrchr(paths.items[i], '/') + 1, &text);
    }
    text_free(&text);
  }
  copied->failed |= paths.failed;
  strings_free(&paths);
}

void includes_add_c_library(CompilerInput *input, const Strings *folders) {
  for (size_t i = 0; i < LENGTH(c_headers); i++) {
    bool is_users = false;
    for (size_t at = 0; at < folders->count; at++)
      is_users |= has_file(folders->items[at], c_headers[i]);
    if (is_users)
      continue;
    Text text = {0};
    text_printf(&text, "%s", c_library);
    add_header(input, c_headers[i], &text);
  }
}

// CUB has parameters named BLOCK_THREADS and N, and NVRTC has no push_macro. So each header that a
// user may include is wrapped in one that takes the macros away and defines them again.
static void add_wrapper(CompilerInput *input, const char *name, const char *include_lines) {
  Text text = {0};
  text_printf(&text,
              "#ifdef GPUPRIM_HIDING\n%s#else\n#include <gpuprim/hide>\n%s#include <gpuprim/show>\n"
              "#endif\n",
              include_lines, include_lines);
  add_header(input, name, &text);
}

// All of <cub/cub.cuh> but the device-wide calls, which are host code.
static void add_cub_for_kernels(CompilerInput *input, const char *folder) {
  Strings paths = {0};
  Text lines = {0};
  folder_match(folder, "cub/{thread,warp,block}/*.cuh", &paths);
  for (size_t i = 0; i < paths.count; i++)
    text_printf(&lines, "#include \"%s\"\n", paths.items[i]);
  if (lines.size)
    add_wrapper(input, "cub/cub.cuh", lines.data);
  input->header_texts.failed |= paths.failed || lines.failed;
  strings_free(&paths);
  text_free(&lines);
}

static void add_toolkit_folder(CompilerInput *input, const char *folder) {
  Strings paths = {0};
  strings_add(&input->options, "--include-path=%s", folder);
  add_cub_for_kernels(input, folder);
  folder_match(folder, toolkit_headers, &paths);
  for (size_t i = 0; i < paths.count; i++) {
    char line[PATH_MAX + 16];
    snprintf(line, sizeof line, "#include \"%s\"\n", paths.items[i]);
    add_wrapper(input, paths.items[i] + strlen(folder) + 1, line);
  }
  input->header_texts.failed |= paths.failed;
  strings_free(&paths);
}

void includes_add_toolkit(CompilerInput *input, const NvrtcFile *nvrtc, int major,
                          const char *macros) {
  char folder[PATH_MAX];
  if (!toolkit_find_headers(nvrtc, major, folder))
    return;
  Text hide = {0}, show = {0};
  text_printf(&hide, "#define GPUPRIM_HIDING\n");
  for (const char *name = macros; (name = strstr(name, "#define "));) {
    name += strlen("#define ");
    text_printf(&hide, "#undef %.*s\n", (int)strcspn(name, " "), name);
  }
  text_printf(&show, "#undef GPUPRIM_HIDING\n%s", macros);
  add_header(input, "gpuprim/hide", &hide);
  add_header(input, "gpuprim/show", &show);
  add_toolkit_folder(input, folder);
  // CUB and libcu++ in CUDA 13; they and the compiler's own headers in pip's packages for 12.
  static const char *const more[] = {"cccl", "../../cuda_cccl/include", "../../cuda_nvcc/include"};
  for (size_t i = 0; i < LENGTH(more); i++) {
    char path[PATH_MAX + 32], real[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, more[i]);
    if (realpath(path, real))
      add_toolkit_folder(input, real);
  }
}
