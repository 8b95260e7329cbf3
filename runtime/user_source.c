#include "runtime/user_source.h"

#include "runtime/cache.h"
#include "runtime/files.h"
#include "runtime/includes.h"

#include <cjson/cJSON.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LARGEST_SOURCE = 16 << 20, LARGEST_TRACE = 1 << 28, FIRST_THAT_TRACES = 1300 };

Status user_source_read(const char *path, Text *text, bool *had_mark) {
  // The whole path, so that the cache key does not depend on the working folder.
  char whole[PATH_MAX];
  path = realpath(path, whole) ? whole : path;
  text_printf(text, "#line 1 \"");
  for (const unsigned char *at = (const unsigned char *)path; *at; at++)
    text_printf(text, *at < ' ' || *at == '"' || *at == '\\' ? "\\%03o" : "%c", *at);
  text_printf(text, "\"\n");
  size_t start = text->size;
  int error = file_read(path, LARGEST_SOURCE, text);
  if (error)
    return FAIL(error == ENOMEM ? FAILED : INVALID, "cannot read it: %s", strerror(error));
  if (strlen(text->data) != text->size)
    return FAIL(INVALID, "this is binary data or UTF-16: save it as UTF-8 text");
  *had_mark = strncmp(text->data + start, "\xef\xbb\xbf", 3) == 0;
  if (*had_mark)
    memset(text->data + start, ' ', 3);
  text_printf(text, "\n");
  return text_check(text);
}

static Status add_folder(Strings *folders, const char *path, size_t length) {
  char typed[PATH_MAX], whole[PATH_MAX];
  snprintf(typed, sizeof typed, "%.*s", (int)length, path);
  if (!realpath(length ? typed : ".", whole))
    return FAIL(INVALID, "%s: cannot look for headers there: %s", typed, strerror(errno));
  strings_add(folders, "%s", whole);
  return strings_check(folders);
}

// The source's own comes first.
static Status find_folders(const UserSource *user, Strings *folders) {
  TRY(add_folder(folders, user->path, (size_t)(basename(user->path) - user->path)));
  return user->include ? add_folder(folders, user->include, strlen(user->include)) : OK;
}

// A new header may hide another of its name, or change what __has_include says.
static void append_header_names(const Strings *folders, Text *description) {
  Strings paths = {0};
  Text names = {0};
  for (size_t i = 0; i < folders->count; i++)
    includes_list(folders->items[i], &paths);
  for (size_t i = 0; i < paths.count; i++)
    text_printf(&names, "%s\n", paths.items[i]);
  text_printf(&names, "%s", includes_c_library());
  text_printf(description, "available ");
  cache_append_hash(description, &names);
  text_printf(description, "\n");
  description->failed |= paths.failed || names.failed;
  strings_free(&paths);
  text_free(&names);
}

Status user_source_describe(const UserSource *user, Text *description) {
  Strings folders = {0};
  Status status = find_folders(user, &folders);
  if (user->options)
    text_printf(description, "own_options %s\n", user->options);
  if (user->function)
    text_printf(description, "function %s\n", user->function);
  for (size_t i = 0; i < folders.count; i++)
    text_printf(description, "folder %s\n", folders.items[i]);
  append_header_names(&folders, description);
  strings_free(&folders);
  return status;
}

// NVRTC's record of its time is the one place where it names every header that it opened.
typedef struct {
  char folder[PATH_MAX], path[PATH_MAX + 16];
} Trace;

static const char *start_trace(Trace *trace, const Nvrtc *nvrtc, CompilerInput *input) {
  if (nvrtc->version < FIRST_THAT_TRACES)
    return "NVRTC before 13.0 does not tell which headers it reads";
  const char *temporary = getenv("TMPDIR");
  snprintf(trace->folder, sizeof trace->folder, "%s/gpuprim-XXXXXX",
           temporary && *temporary ? temporary : P_tmpdir);
  if (!mkdtemp(trace->folder))
    return "the folder for temporary files cannot be written; set TMPDIR";
  snprintf(trace->path, sizeof trace->path, "%s/trace.json", trace->folder);
  strings_add(&input->options, "--fdevice-time-trace=%s/trace", trace->folder);
  return NULL;
}

static const char *string_in(const cJSON *object, const char *name) {
  const char *text = cJSON_GetStringValue(cJSON_GetObjectItem(object, name));
  return text ? text : "";
}

// The compiler's own header is always there, which shows that the trace is understood.
static const char *read_trace(const Trace *trace, const CompilerInput *input, Strings *headers) {
  Text text = {0};
  cJSON *root = file_read(trace->path, LARGEST_TRACE, &text) ? NULL : cJSON_Parse(text.data);
  bool understood = false;
  const cJSON *event;
  cJSON_ArrayForEach(event, cJSON_GetObjectItem(root, "traceEvents")) {
    if (strcmp(string_in(event, "name"), "Processing Header File") != 0)
      continue;
    const char *path = string_in(cJSON_GetObjectItem(event, "args"), "detail");
    if (strcmp(path, "__nv_nvrtc_builtin_header.h") == 0)
      understood = true;
    else if (!strings_have(&input->header_names, path) && !strings_have(headers, path))
      strings_add(headers, "%s", path);
  }
  cJSON_Delete(root);
  text_free(&text);
  return understood ? NULL : "this NVRTC does not tell which headers it reads";
}

static Status gather_input(const UserSource *user, const NvrtcFile *file, int major,
                           const Strings *folders, CompilerInput *input, Strings *copied) {
  for (const char *at = user->options ? user->options : ""; *(at += strspn(at, " \t"));) {
    int length = (int)strcspn(at, " \t");
    strings_add(&input->options, "%.*s", length, at);
    at += length;
  }
  for (size_t i = 0; i < folders->count; i++)
    includes_add_folder(input, folders->items[i], copied);
  includes_add_c_library(input, folders);
  includes_add_toolkit(input, file, major, user->macros ? user->macros : "");
  TRY(strings_check(&input->options));
  TRY(strings_check(&input->header_names));
  return strings_check(&input->header_texts);
}

Status user_source_compile(const UserSource *user, const NvrtcFile *file, const Nvrtc *nvrtc,
                           bool allow_ptx_only, Binary *binary, const char **untraced) {
  char path[PATH_MAX + NAME_MAX];
  CompilerInput input = {.path = path, user->function};
  Strings folders = {0};
  Trace trace = {0};
  int major = nvrtc->version / 100;
  *untraced = start_trace(&trace, nvrtc, &input);
  Status status = find_folders(user, &folders);
  if (status == OK) {
    snprintf(path, sizeof path, "%s/%s", folders.items[0], basename(user->path));
    status = gather_input(user, file, major, &folders, &input, &binary->headers);
  }
  if (status == OK)
    status = compile(nvrtc, &input, allow_ptx_only, binary);
  if (status == INVALID && (strstr(error_message(), "cannot open source file") ||
                            strstr(error_message(), "could not open source file")))
    error_format(
        "%s\nIf that header is CUDA's, NVRTC %d needs those of CUDA %d: set CUDA_HOME to such "
        "a toolkit, or install the PyPI packages nvidia-cuda-runtime%s and nvidia-cuda-cccl%s",
        error_message(), major, major, nvrtc_package_suffix(major), nvrtc_package_suffix(major));
  if (*trace.path) {
    *untraced = read_trace(&trace, &input, &binary->headers);
    unlink(trace.path);
    rmdir(trace.folder);
  }
  strings_free(&folders);
  strings_free(&input.options);
  strings_free(&input.header_names);
  strings_free(&input.header_texts);
  return status == OK ? strings_check(&binary->headers) : status;
}
