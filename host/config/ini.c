// Reads a config file through inih. Left alone, inih cuts long lines, takes an indented key for a
// continuation and is silent about an empty section, so it is fed one prepared line at a time.
#include "host/base/public.h"
#include "host/config/config.h"
#include "runtime/files.h"

#include <ctype.h>
#include <errno.h>
#include <ini.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  Config *config;
  char *rest;      // the text after the current line
  char *line;      // the current line whole, without indentation or comment
  unsigned number; // its number
  bool probed;     // it is a heading, and the key that makes inih report it has been sent
  bool understood; // inih has reported it
  Heading heading;
  Status status;
} Reader;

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

// Text pasted from a web page has no-break spaces, which nobody can see. Quotes keep them.
// inih would take a line that begins with a form staging for a continuation.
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
  char *quote = value ? closing_quote(value) : NULL;
  for (char *at = line; *at; at++) {
    if (quote && at == value)
      at = quote;
    else if (starts_comment(*at) &&
             (at == line || isblank((unsigned char)at[-1]) || (*line == '[' && at[-1] == ']'))) {
      *at = '\0';
      break;
    }
  }
  return trim(line);
}

static bool advance(Reader *reader) {
  while (*reader->rest) {
    char *line = reader->rest, *end = line + strcspn(line, "\r\n");
    reader->rest = end + (strncmp(end, "\r\n", 2) == 0 ? 2 : *end != '\0');
    *end = '\0';
    reader->number++;
    reader->line = without_comment(line);
    if (*reader->line)
      return true;
  }
  return false;
}

static Status at_line(const Reader *reader, Status status) {
  error_format("%s:%u: %s", reader->config->path, reader->number, error_message());
  return status;
}

static Status take_heading(Reader *reader) {
  char *close = strchr(reader->line, ']');
  if (!close || close[1])
    return at_line(reader,
                   FAIL(INVALID, "a section heading stands alone on its line, as in [input]"));
  *close = '\0';
  const char *name = trim(reader->line + 1);
  if (heading_find(name, strlen(name), &reader->heading) != OK)
    return at_line(reader, INVALID);
  *close = ']';
  return config_add_section(reader->config, &reader->heading, reader->number);
}

static Status take_key(Reader *reader, const char *key) {
  char *separator = strpbrk(reader->line, "=:"), *value = trim(separator + 1);
  if (!reader->heading.section) {
    const Section *home = section_with_key(key);
    if (!home && *separator == ':')
      return OK; // a title
    return at_line(reader, FAIL(INVALID, "'%s' stands before any section: put [%s] above it", key,
                                home ? home->name : "a section"));
  }
  char *quote = closing_quote(value);
  if (quote && !quote[1]) {
    *quote = '\0';
    value++;
  }
  return config_add(reader->config, &reader->heading, key, value, reader->number);
}

// inih saw only the start of a long line, so the heading and the value come from our copy.
static int on_key(void *context, const char *section, const char *key, const char *value) {
  (void)section, (void)value;
  Reader *reader = context;
  reader->understood = true;
  reader->status = reader->probed ? take_heading(reader) : take_key(reader, key);
  return reader->status == OK;
}

static char *next_line(char *buffer, int size, void *context) {
  Reader *reader = context;
  if (!reader->understood && *reader->line == '[') {
    reader->probed = true;
    return strncpy(buffer, "probe=", (size_t)size);
  }
  // Before the first section, a line of plain words is a title.
  if (!reader->understood && reader->heading.section)
    reader->status =
        at_line(reader, FAIL(INVALID, "this line is neither key = value nor [section]: "
                                      "start a comment with ; or #"));
  if (reader->status != OK || !advance(reader))
    return NULL;
  reader->probed = reader->understood = false;
  snprintf(buffer, (size_t)size - 1, "%s", reader->line);
  return buffer;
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
  Reader reader = {config, content->data, .understood = true};
  if (strncmp(reader.rest, "\xef\xbb\xbf", 3) == 0)
    reader.rest += 3;
  return ini_parse_stream(next_line, &reader, on_key, &reader) < 0 ? OUT_OF_MEMORY()
                                                                   : reader.status;
}

Status gpuprim_config_read(Config **config, const char *path) {
  REQUIRE(config);
  *config = NULL;
  REQUIRE(path);
  TRY(gpuprim_config_create(config));
  Text content = {0};
  Status status = ((*config)->path = strdup(path)) ? parse(*config, &content) : OUT_OF_MEMORY();
  text_free(&content);
  if (status != OK) {
    gpuprim_config_destroy(*config);
    *config = NULL;
  }
  return status;
}
