// Reads a config file. INI libraries cut long lines, are silent about an empty section, and know
// neither quotes nor titles, so none is used.
#include "host/base/names.h"
#include "host/config/config.h"
#include "runtime/files.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

static char *trim(char *text) {
  text += strspn(text, " \t");
  char *end = text + strlen(text);
  while (end > text && isblank((unsigned char)end[-1]))
    *--end = '\0';
  return text;
}

static bool starts_comment(char c) { return c == ';' || c == '#'; }

// The quote that ends a quoted value, or NULL.
static char *closing_quote(char *value) {
  return *value == '"' || *value == '\'' ? strchr(value + 1, *value) : NULL;
}

// The same for text that an expression compares with, as in a == "b; c". Anywhere else a quote may
// be an inch or an apostrophe.
static char *end_of_compared(const char *line, const char *at) {
  const char *before = at;
  while (before > line && isblank((unsigned char)before[-1]))
    before--;
  char *end = closing_quote((char *)at);
  const char *after = end ? end + 1 + strspn(end + 1, " \t") : "";
  return (before - line >= 2 && before[-1] == '=' && strchr("=!", before[-2])) ||
                 (*after && strchr("=!", *after) && after[1] == '=')
             ? end
             : NULL;
}

// Text pasted from a web page has no-break spaces, which nobody can see. Quotes keep them.
static void plain_spaces(char *line) {
  char *to = line;
  for (bool quoted = false; *line; line++) {
    quoted ^= *line == '"';
    bool is_no_break = !quoted && strncmp(line, "\u00a0", 2) == 0;
    *to++ = is_no_break || *line == '\f' || *line == '\v' ? ' ' : *line;
    line += is_no_break;
  }
  *to = '\0';
}

static char *without_comment(char *line) {
  plain_spaces(line);
  line = trim(line);
  char *separator = strpbrk(line, "=:");
  char *value = separator ? separator + 1 + strspn(separator + 1, " \t") : NULL;
  for (char *at = line; *at; at++) {
    char *closer = closing_quote(at);
    if (closer && (at == value || end_of_compared(line, at)))
      at = closer;
    else if (starts_comment(*at) &&
             (at == line || isblank((unsigned char)at[-1]) || (*line == '[' && at[-1] == ']'))) {
      *at = '\0';
      break;
    }
  }
  return trim(line);
}

static Status at_line(const Config *config, unsigned number) {
  return FAIL(INVALID, "%s:%u: %s", config->path, number, error_message());
}

static Status take_heading(Config *config, char *line, unsigned number, Heading *heading) {
  char *close = strchr(line, ']');
  if (!close || close[1]) {
    error_format("a section heading stands alone on its line, as in [input]");
    return at_line(config, number);
  }
  *close = '\0';
  const char *name = trim(line + 1);
  return heading_find(config->schema, name, strlen(name), heading) == OK
             ? config_add_section(config, heading, number)
             : at_line(config, number);
}

// Before the first section, a line of plain words is a title, with a colon or without.
static Status take_key(Config *config, char *line, unsigned number, const Heading *heading) {
  char *separator = strpbrk(line, "=:");
  if (!separator) {
    if (!heading->section)
      return OK;
    error_format("this line is neither key = value nor [section]: start a comment with ; or #, and "
                 "put a value of several lines in brackets");
    return at_line(config, number);
  }
  bool has_colon = *separator == ':';
  *separator = '\0';
  char *key = trim(line), *value = trim(separator + 1), *quote = closing_quote(value);
  if (!heading->section) {
    const Section *home = section_with_key(config->schema, key);
    if (!home && has_colon)
      return OK;
    error_format("'%s' stands before any section: put [%s] above it", key,
                 home ? home->name : "a section");
    return at_line(config, number);
  }
  if (quote && !quote[1]) {
    *quote = '\0';
    value++;
  }
  return config_add(config, heading, key, value, number);
}

// A key whose value has brackets open, with the lines that have followed it.
typedef struct {
  Text text;
  unsigned number;
  long depth;
  bool has_choice; // a ? has come, so a colon is no sign of a key
} OpenKey;

static void add_line(OpenKey *open, const char *line) {
  text_printf(&open->text, open->text.size ? " %s" : "%s", line);
  for (const char *at = line; *at; at++) {
    at = strchr("\"'", *at) && end_of_compared(line, at) ? end_of_compared(line, at) : at;
    open->depth += !!strchr("([", *at) - !!strchr(")]", *at);
    open->has_choice |= *at == '?';
  }
}

// A key or a heading ends a value, as one with a stray bracket in a title or a file's name.
static bool goes_on(const OpenKey *open, const char *line) {
  const char *equals = strchr(line, '='), *end = line + strspn(line, NAME_LETTERS ".- \t");
  bool is_key = (equals && equals[1] != '=' && (equals == line || !strchr("<>!", equals[-1]))) ||
                (*end == ':' && !open->has_choice);
  return open->depth > 0 && !is_key && *line != '[';
}

static Status end_key(Config *config, OpenKey *open, const Heading *heading) {
  Status status = text_check(&open->text);
  if (status == OK && open->text.size)
    status = take_key(config, open->text.data, open->number, heading);
  text_free(&open->text);
  *open = (OpenKey){0};
  return status;
}

static Status take_lines(Config *config, char *rest, OpenKey *open) {
  Heading heading = {0};
  for (unsigned number = 1; *rest; number++) {
    char *line = rest, *end = line + strcspn(line, "\r\n");
    rest = end + (strncmp(end, "\r\n", 2) == 0 ? 2 : *end != '\0');
    *end = '\0';
    line = without_comment(line);
    if (!*line)
      continue;
    if (!heading.section || !goes_on(open, line)) {
      TRY(end_key(config, open, &heading));
      open->number = number;
    }
    if (*line == '[' && !open->text.size)
      TRY(take_heading(config, line, number, &heading));
    else
      add_line(open, line);
  }
  return end_key(config, open, &heading);
}

static Status take_text(Config *config, char *text) {
  OpenKey open = {0};
  bool has_mark = strncmp(text, "\xef\xbb\xbf", 3) == 0;
  Status status = take_lines(config, text + (has_mark ? 3 : 0), &open);
  text_free(&open.text);
  return status;
}

static Status parse(Config *config, Text *content) {
  int error = file_read(config->path, LARGEST_CONFIG, content);
  if (error == EFBIG)
    return FAIL(INVALID, "%s: over %d MiB, so no config: the config comes first, then the input",
                config->path, LARGEST_CONFIG >> 20);
  if (error)
    return FAIL(error == ENOMEM ? FAILED : INVALID, "%s: cannot read the config: %s", config->path,
                strerror(error));
  if (strlen(content->data) != content->size)
    return FAIL(INVALID, "%s:1: this is binary data or UTF-16: save the config as UTF-8 text",
                config->path);
  return take_text(config, content->data);
}

Status config_read(Config *config, const char *path) {
  Text content = {0};
  Status status = (config->path = strdup(path)) ? parse(config, &content) : OUT_OF_MEMORY();
  text_free(&content);
  return status;
}

Status config_parse(Config *config, const char *text) {
  if (strnlen(text, LARGEST_CONFIG + 1) > LARGEST_CONFIG)
    return FAIL(INVALID, "a config can have %d MiB at most", LARGEST_CONFIG >> 20);
  char *copy = strdup(text);
  Status status =
      copy && (config->path = strdup("<text>")) ? take_text(config, copy) : OUT_OF_MEMORY();
  free(copy);
  return status;
}
