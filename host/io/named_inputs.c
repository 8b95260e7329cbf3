#include "host/io/named_inputs.h"

#include "host/base/names.h"
#include "host/io/formats/format.h"
#include "host/io/formats/text_layout.h"
#include "host/io/meanings.h"
#include "host/io/model.h"
#include "host/io/pairing.h"
#include "host/io/tensor_choice.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

typedef struct {
  const char **items;
  size_t count;
} Paths;

typedef struct {
  const Config *config;
  InputNames names; // those of expressions
  const Setting *offsets;
  const char *const *given;
  size_t given_count;
  Paths main, own;
  Strings files; // of the main input, where FILE:COLUMN picks x alone
  Source *pipes; // the first stream gets them in the end
  Warnings warnings;
  NamedInputs *named;
  bool reads_main;
  unsigned use; // of the name that is being opened
} Opening;

static bool is_x(const char *name) { return strcmp(name, "x") == 0; }

// FILE, if the path is NAME=FILE.
static const char *file_after(const char *path, const char *name) {
  return strncmp(path, name, strlen(name)) == 0 && path[strlen(name)] == '='
             ? path + strlen(name) + 1
             : NULL;
}

static bool is_for_a_name(const Opening *opening, const char *path) {
  bool is = opening->offsets && file_after(path, opening->offsets->text);
  for (unsigned i = 0; i < opening->names.count; i++)
    is |= file_after(path, opening->names.names[i]) != NULL;
  return is;
}

// The main input also has all that are given without a name.
static void find_paths(const Opening *opening, const char *name, Paths *paths) {
  paths->count = 0;
  for (size_t i = 0; i < opening->given_count; i++) {
    const char *path = opening->given[i];
    if (is_for_a_name(opening, path) ? (path = file_after(path, name)) != NULL : is_x(name))
      paths->items[paths->count++] = path;
  }
}

static const Setting *own_key(const Opening *opening, const char *name, const char *key) {
  return is_x(name) ? config_find_under(opening->config, &(Heading){&input_section, ""}, key)
                    : config_find_named(opening->config, "input", name, key);
}

// Settings keep their titles and lines, so that messages point at what the user wrote.
static Status describe_as_input(const Opening *opening, const char *name, bool reads_main,
                                Config **config) {
  const char *inherited = reads_main ? "type|join|chunk|format|compression|offset|byte_order|"
                                       "encoding|separator|decimal|header_line|comments|totals"
                          : own_key(opening, name, "generate") ? "type|join|count"
                                                               : "type|join|chunk";
  TRY(config_create(opening->config->schema, config));
  if (opening->config->path && !((*config)->path = strdup(opening->config->path)))
    return OUT_OF_MEMORY();
  Setting heading = own_key(opening, name, "") ? *own_key(opening, name, "") : (Setting){0};
  heading.section = &input_section;
  snprintf(heading.title, sizeof(Key), is_x(name) ? "input" : "input.%.63s", name);
  TRY(config_adopt(*config, heading));
  for (const Setting *each = opening->config->settings; each; each = each->next) {
    const Setting *own = each->option ? own_key(opening, name, each->key) : NULL;
    Setting adopted = *each;
    adopted.section = &input_section;
    if (own ? each == own
            : each->section == &input_section && each->option &&
                  name_is_among(each->key, strlen(each->key), inherited))
      TRY(config_adopt(*config, adopted));
  }
  return OK;
}

static Status list_tensors(Opening *opening, const Config *config, Paths paths, Strings *names) {
  Input *input;
  TRY(input_open_sharing(&input, config, paths.items, paths.count, &opening->pipes));
  for (size_t i = 0; i < input->parts.count; i++)
    if (part_tensor_name(&input->parts.items[i]))
      strings_add(names, "%s", part_tensor_name(&input->parts.items[i]));
  input_close(input);
  return strings_check(names);
}

// Gives the key that picks among them, or NULL if the files are no tables and have no tensors.
static Status list_members(Opening *opening, const Config *config, Paths paths, bool with_tensors,
                           Strings *names, const char **key) {
  Source *own = NULL, *source = NULL;
  Format format = FORMAT_SAFETENSORS;
  Status status = OK;
  if (!model_is_at(*paths.items, config) &&
      (status = input_open_source(*paths.items, &own, &opening->pipes, &source)) == OK)
    status = format_choose(source, config, &format);
  if (status == OK && format == FORMAT_TEXT)
    status = layout_list_columns(source, config, names);
  input_close_sources(&own);
  TRY(status);
  if (format_may_have_tensors(format) && with_tensors)
    TRY(list_tensors(opening, config, paths, names));
  *key = format == FORMAT_TEXT ? "column" : names->count ? "tensor" : NULL;
  return OK;
}

static Status refuse_unknown(const Opening *opening, NameSearch *search, const Setting *user,
                             const char *key, bool has_members) {
  if (!has_members)
    name_offer(search, "x");
  for (const Setting *each = NULL;
       (each = config_next_heading(opening->config, &named_input_section, each));)
    name_offer(search, title_name(each->title));
  for (const Setting *each = NULL;
       (each = config_next_key(opening->config, &define_section, each));)
    name_offer(search, each->key);
  name_unknown(search, "name");
  return REFUSE(user, "%s; a name is a %s of %s%s, or has a file of its own, as in %.*s=FILE",
                error_message(), key, *opening->main.items,
                has_members ? "" : " (which is empty or has no header)", (int)search->length,
                search->typed);
}

// Tensors, unlike columns, differ by letter case.
static bool is_spelled(const char *member, const char *name, const char *key) {
  return (strcmp(key, "column") == 0 ? strcasecmp : strcmp)(member, name) == 0;
}

// The one member whose words make up the name, as those of "Status Code" make status_code.
static Status find_by_words(const Opening *opening, const char *name, const Setting *user,
                            const Strings *members, const char *key, const char **found) {
  Strings names = {0};
  for (size_t i = 0; i < members->count; i++) {
    Text words = {0};
    name_from_title(&words, members->items[i]);
    strings_add(&names, "%s", text_string(&words));
    names.failed |= words.failed;
    text_free(&words);
  }
  Status status = strings_check(&names);
  NameSearch search = name_search(name, strlen(name));
  for (size_t i = 0; status == OK && i < names.count; i++) {
    name_offer(&search, names.items[i]);
    if (!is_spelled(names.items[i], name, key))
      continue;
    if (*found)
      status = REFUSE(user, "%s could be '%s' or '%s': add [input.%s] with %s = one of them", name,
                      *found, members->items[i], name, key);
    *found = members->items[i];
  }
  if (status == OK && !*found)
    status = refuse_unknown(opening, &search, user, key, members->count);
  strings_free(&names);
  return status;
}

// Picks the column or the tensor of its own name. `user` is NULL if it need not be among them.
static Status pick_member(Opening *opening, NamedInput *named, Paths paths, bool with_tensors,
                          const Setting *user, bool *is_picked) {
  Strings members = {0};
  const char *key = NULL, *found = NULL;
  Status status = list_members(opening, named->config, paths, with_tensors, &members, &key);
  for (size_t i = 0; key && i < members.count; i++)
    found = is_spelled(members.items[i], named->name, key) ? named->name : found;
  if (!found && key && user)
    status = find_by_words(opening, named->name, user, &members, key, &found);
  Heading own = {&input_section, ""};
  memcpy(own.title, named->config->settings->title, sizeof(Key));
  if ((*is_picked = found && status == OK))
    status = config_add(named->config, &own, key, found, 0);
  strings_free(&members);
  return status;
}

static bool has_same_text(const Input *a, const Input *b) {
  bool same = a->parts.count == b->parts.count;
  for (size_t i = 0; same && i < a->parts.count; i++)
    same = a->parts.items[i].is_text && b->parts.items[i].is_text && !a->parts.items[i].name &&
           !b->parts.items[i].name &&
           source_is_file(a->parts.items[i].source, &b->parts.items[i].source->facts);
  return same;
}

static Status join_text(NamedInput *named, Input *stream, const Input *other) {
  named->stream = stream;
  named->column = input_width(stream);
  for (size_t i = 0; i < stream->parts.count; i++) {
    Part *part = &stream->parts.items[i];
    TRY(text_join(part, &other->parts.items[i]));
    if (part->source != other->parts.items[i].source)
      source_pass_warnings(other->parts.items[i].source, &part->source->warnings);
  }
  return OK;
}

static Status open_stream(Opening *opening, NamedInput *named, Paths paths, bool may_join) {
  NamedInputs *all = opening->named;
  Input *opened;
  TRY(input_open_sharing(&opened, named->config, paths.items, paths.count, &opening->pipes));
  warnings_add_all(&opening->warnings, &opened->warnings);
  Status chosen =
      meaning_choose(all, opened, opening->use, config_find_op_key(opening->config, "every"));
  if (chosen != OK) {
    input_close(opened);
    return chosen;
  }
  for (unsigned i = 0; may_join && i < all->stream_count; i++)
    if (has_same_text(all->streams[i], opened)) {
      Status status = join_text(named, all->streams[i], opened);
      input_close(opened);
      return status;
    }
  named->stream = all->streams[all->stream_count++] = opened;
  return OK;
}

// Data that is generated to match x stands in for a file. It must not be compared with a user's.
static Status check_generated_with_x(const Opening *opening, const char *name) {
  const Setting *generate = own_key(opening, name, "generate");
  if (!generate || is_x(name) || !own_key(opening, "x", "generate") ||
      own_key(opening, name, "count") || !opening->own.count == !opening->main.count)
    return OK;
  return REFUSE(generate, "x and %s are generated together: give a file for each, as FILE %s=FILE",
                name, name);
}

// It gets no stream if the name stands for nothing.
static Status open_named(Opening *opening, NamedInput *named, const char *name, const Setting *user,
                         bool may_join) {
  snprintf(named->name, sizeof(Key), "%s", name);
  find_paths(opening, name, &opening->own);
  TRY(check_generated_with_x(opening, name));
  const Setting *file = own_key(opening, name, "file");
  bool has_own = is_x(name) || opening->own.count || file || own_key(opening, name, "generate");
  bool is_declared = has_own || own_key(opening, name, ""), is_picked = false;
  Paths paths =
      has_own ? opening->own : (Paths){(const char **)opening->files.items, opening->files.count};
  if (!paths.count && !has_own)
    return is_declared
               ? REFUSE(
                     own_key(opening, name, ""),
                     "%s has no file: give %s=FILE after the config, or put file = in [input.%s]",
                     name, name, name)
               : OK;
  TRY(describe_as_input(opening, name, !has_own, &named->config));
  Paths looked_at = paths.count || !file ? paths : (Paths){(const char *[]){file->text}, 1};
  // Beside the tensors of a checkpoint, x stands for them all unless it is one of several that are
  // named.
  bool with_tensors = !has_own || (is_x(name) && opening->reads_main);
  if (looked_at.count && !own_key(opening, name, "column") && !own_key(opening, name, "tensor")) {
    Status status =
        pick_member(opening, named, looked_at, with_tensors, is_declared ? NULL : user, &is_picked);
    if (status != OK && !is_declared)
      return status;
  }
  opening->reads_main |= (!has_own && (is_declared || is_picked)) || is_x(name);
  return is_declared || is_picked ? open_stream(opening, named, paths, may_join) : OK;
}

static void swap_to_front(NamedInputs *all, unsigned index) {
  NamedInput first = all->items[index];
  memmove(all->items + 1, all->items, index * sizeof first);
  *all->items = first;
  for (unsigned i = 0; i < all->stream_count; i++)
    if (all->streams[i] == first.stream) {
      all->streams[i] = *all->streams;
      *all->streams = first.stream;
    }
}

static Status open_variable(Opening *opening, const char *name, const Setting *user, unsigned use) {
  NamedInputs *all = opening->named;
  opening->use = use;
  TRY(open_named(opening, &all->items[all->count], name, use == USED_AS_FIELD ? NULL : user, true));
  opening->use = 0;
  if (all->items[all->count].stream) {
    all->count++;
    return OK;
  }
  config_destroy(all->items[all->count].config);
  all->items[all->count].config = NULL;
  return OK;
}

// A column of text or times that is used beside `by` is read once more, for its keys.
static Status open_keys(Opening *opening) {
  NamedInputs *all = opening->named;
  const InputNames *names = &opening->names;
  for (unsigned i = 0; i < names->count; i++)
    for (unsigned k = 0, count = all->count; names->uses[i] & USED_AS_KEY && k < count; k++) {
      const NamedInput *named = &all->items[k];
      Meaning meaning = text_meaning(named->stream->parts.items, named->column);
      if (strcmp(named->name, names->names[i]) != 0 || meaning == MEANS_NUMBER ||
          meaning == MEANS_KEY)
        continue;
      if (count == MOST_INPUTS)
        return REFUSE(names->users[i], "a job reads at most %d inputs side by side", MOST_INPUTS);
      TRY(open_variable(opening, names->names[i], names->users[i],
                        names->uses[i] & ~(unsigned)USED_AS_VALUE));
      snprintf(all->items[count].name, sizeof(Key), "the key");
    }
  return OK;
}

// Reports give the first input's type, which should not be that of the numbers for text or times.
static unsigned first_of_numbers(const NamedInputs *all) {
  for (unsigned i = 0; i < all->count; i++)
    if (text_meaning(all->items[i].stream->parts.items, all->items[i].column) == MEANS_NUMBER)
      return i;
  return 0;
}

// x is opened last, since the others show whether the main input is a set of named members.
static Status open_all(Opening *opening) {
  NamedInputs *all = opening->named;
  const InputNames *names = &opening->names;
  unsigned uses_x = 0;
  for (unsigned i = 0; i < names->count; i++) {
    uses_x |= is_x(names->names[i]) ? names->uses[i] : 0;
    if (!is_x(names->names[i]))
      TRY(open_variable(opening, names->names[i], names->users[i], names->uses[i]));
  }
  if (uses_x || !all->count) {
    TRY(open_variable(opening, "x", NULL, uses_x));
    swap_to_front(all, all->count - 1);
  } else {
    swap_to_front(all, first_of_numbers(all));
  }
  TRY(open_keys(opening));
  if (opening->offsets) {
    const char *name = opening->offsets->text;
    TRY(open_named(opening, &all->items[all->count], name, opening->offsets, false));
    if (!(all->has_offsets = all->items[all->count].stream))
      return REFUSE(
          opening->offsets,
          "there is no input of that name: give %s=FILE after the config, or add [input.%s]", name,
          name);
  }
  if (opening->main.count && !opening->reads_main)
    warn(&opening->warnings, "%s is not read, since nothing uses x", *opening->main.items);
  return pairing_find(all);
}

static void move_sources(Source **from, Source **to) {
  for (Source *source; (source = *from); *to = source) {
    *from = source->next;
    source->next = *to;
    source->settled = true;
  }
}

// The first stream owns all, so that closing it frees them even after a failure.
static Status hand_over(Opening *opening, Input **input, Status so_far) {
  NamedInputs *all = opening->named;
  Input *first = *all->streams ? *all->streams : calloc(1, sizeof *first);
  if (!first) {
    input_close_sources(&opening->pipes);
    config_destroy(all->items->config);
    free(all);
    return OUT_OF_MEMORY();
  }
  first->named = all;
  move_sources(&opening->pipes, &first->sources);
  for (unsigned i = 1; i < all->stream_count; i++)
    move_sources(&all->streams[i]->sources, &first->sources);
  if (so_far != OK) {
    input_close(first);
    return so_far;
  }
  warnings_add_all(&first->warnings, &opening->warnings);
  first->chunk_bytes = config_count(opening->config, "input.chunk", 0);
  input_select(*input = first, GPUPRIM_ALL_PARTS);
  return OK;
}

static Status open_by_names(Opening *opening, Input **input) {
  const Setting *file = config_find(opening->config, "input.file");
  find_paths(opening, "x", &opening->main);
  if (opening->names.count == 1 && is_x(*opening->names.names) &&
      *opening->names.uses == USED_AS_VALUE && !opening->offsets)
    return input_open(input, opening->config, opening->main.items, opening->main.count);
  if (file && !opening->main.count)
    opening->main.items[opening->main.count++] = file->text;
  for (size_t i = 0; i < opening->main.count; i++) {
    const char *path = opening->main.items[i];
    size_t colon = path_member_colon(path);
    strings_add(&opening->files, "%.*s", (int)(colon ? colon : strlen(path)), path);
  }
  TRY(strings_check(&opening->files));
  if (!(opening->named = calloc(1, sizeof *opening->named)))
    return OUT_OF_MEMORY();
  return hand_over(opening, input, open_all(opening));
}

// A mistyped name makes NAME=FILE the name of a file that is not there.
static void hint_at_names(const Opening *opening) {
  for (size_t i = 0; i < opening->main.count; i++) {
    const char *path = opening->main.items[i];
    size_t length = strspn(path, NAME_LETTERS);
    if (path[length] == '=' && strstr(error_message(), path) == error_message()) {
      error_format("%s (the config uses no input named %.*s)", error_message(), (int)length, path);
      return;
    }
  }
}

Status named_inputs_open(Input **input, const Config *config, const InputNames *names,
                         const Setting *offsets, const char *const *paths, size_t path_count) {
  const char **room = (const char **)calloc(2 * path_count + 1, sizeof *room);
  *input = NULL;
  if (!room)
    return OUT_OF_MEMORY();
  Opening opening = {
      config, *names, offsets, paths, path_count, {room, 0}, .own = {room + path_count + 1, 0}};
  Status status = open_by_names(&opening, input);
  if (status == INVALID)
    hint_at_names(&opening);
  warnings_free(&opening.warnings);
  strings_free(&opening.files);
  free((void *)room);
  return status;
}
