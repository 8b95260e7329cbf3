// Changes values in a config's file. Comments, spacing and line endings stay as they are.
#include "host/base/temporary_file.h"
#include "host/config/config.h"
#include "runtime/files.h"

#include <stdlib.h>
#include <strings.h>

typedef struct {
  Heading heading;
  const char *key, *value;
  const Setting *old; // NULL if the key is to be added
  unsigned line;      // that of `old`, or the one to add it after; 0 if its section is missing too
} Change;

// A formula may go on in the next line, so nothing is put after one.
static unsigned last_line_under(const Config *config, const Section *section) {
  unsigned line = 0;
  for (const Setting *each = config->settings; each; each = each->next)
    line = each->section == section && !each->value.is_formula ? MAX(line, each->line) : line;
  return line;
}

// Leaves no value in a change that would say what the file already says.
static Status plan_change(const Config *config, const char *name, const char *value,
                          Change *change) {
  TRY(heading_split(config->schema, name, &change->heading, &change->key));
  change->old = config_find_even_auto(config, name);
  change->line = change->old ? change->old->line : last_line_under(config, change->heading.section);
  change->value = strcasecmp(change->old ? change->old->text : "auto", value) == 0 ? NULL : value;
  return OK;
}

static Status write_changed(FILE *file, const char *line, size_t length, const Change *change) {
  const char *separator = strpbrk(line, "=:"), *old = change->old->text;
  const char *at = memmem(separator, length - (size_t)(separator - line), old, strlen(old));
  if (!at)
    return REFUSE(change->old, "this value cannot be replaced: type the line again");
  const char *rest = at + strlen(old), *end = line + length;
  // A comment that was lined up with others stays so.
  int blanks = (int)strspn(rest, " "), grown = (int)strlen(change->value) - (int)strlen(old);
  int kept = blanks > 1 && rest + blanks < end ? MAX(blanks - grown, 1) : blanks;
  fprintf(file, "%.*s%s%*s%.*s", (int)(at - line), line, change->value, kept, "",
          (int)(end - rest) - blanks, rest + blanks);
  return OK;
}

static void write_added(FILE *file, const Change *change, const char *ending) {
  fprintf(file, "%s%s = %s", ending, change->key, change->value);
}

static void write_new_sections(FILE *file, Change *changes, Change *end, const char *ending) {
  for (Change *first = changes; first < end; first++) {
    if (!first->value || first->line)
      continue;
    fprintf(file, "%s[%s]", ending, first->heading.title);
    for (Change *change = first; change < end; change++)
      if (change->value && change->heading.section == first->heading.section) {
        write_added(file, change, ending);
        change->value = NULL;
      }
    fputs(ending, file);
  }
}

static Status write_lines(FILE *file, const char *text, Change *changes, Change *end) {
  const char *ending = strstr(text, "\r\n") ? "\r\n" : strchr(text, '\r') ? "\r" : "\n";
  for (unsigned number = 1; *text; number++) {
    size_t length = strcspn(text, "\r\n");
    const Change *change = changes;
    while (change < end && !(change->value && change->old && change->line == number))
      change++;
    if (change < end)
      TRY(write_changed(file, text, length, change));
    else
      fwrite(text, 1, length, file);
    for (change = changes; change < end; change++)
      if (change->value && !change->old && change->line == number)
        write_added(file, change, ending);
    text += length;
    length = strncmp(text, "\r\n", 2) == 0 ? 2 : *text != '\0';
    fwrite(text, 1, length, file);
    text += length;
  }
  write_new_sections(file, changes, end, ending);
  return OK;
}

static Status rewrite(const Config *config, Change *changes, size_t count, Text *text,
                      TemporaryFile *temporary) {
  bool any = false;
  for (size_t i = 0; i < count; i++)
    any |= changes[i].value != NULL;
  if (!any)
    return OK;
  int error = file_read(config->path, LARGEST_CONFIG, text);
  if (error)
    return FAIL(FAILED, "%s: cannot read the config: %s", config->path, strerror(error));
  TRY(temporary_open(temporary, config->path));
  TRY(write_lines(temporary->file, text->data, changes, changes + count));
  return temporary_publish(temporary);
}

// The file is read again: it may have been edited since, and --set hides where its values stand.
Status config_rewrite(const Config *read, const char *const *names, const char *const *values,
                      size_t count) {
  Config *config;
  TRY(config_create(read->schema, &config));
  Change *changes = calloc(count, sizeof *changes);
  Status status = changes ? config_read(config, read->path) : OUT_OF_MEMORY();
  for (size_t i = 0; status == OK && i < count; i++)
    status = plan_change(config, names[i], values[i], &changes[i]);
  Text text = {0};
  TemporaryFile temporary = {0};
  if (status == OK)
    status = rewrite(config, changes, count, &text, &temporary);
  temporary_close(&temporary);
  text_free(&text);
  free(changes);
  config_destroy(config);
  return status;
}
