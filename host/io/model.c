#include "host/io/model.h"

#include "host/io/formats/format.h"
#include "runtime/files.h"

#include <cjson/cJSON.h>
#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Variants are saved as model.safetensors.index.fp16.json.
#define INDEX_PATTERN "*.safetensors.index*.json"
enum { LARGEST_INDEX = 100000000 };

static bool is_folder(const char *path) {
  struct stat facts;
  return strcmp(path, "-") != 0 && stat(path, &facts) == 0 && S_ISDIR(facts.st_mode);
}

bool model_is_at(const char *path, const Config *config) {
  return config_count(config, "input.format", FORMAT_SAFETENSORS) == FORMAT_SAFETENSORS &&
         (is_folder(path) || fnmatch(INDEX_PATTERN, basename(path), FNM_CASEFOLD) == 0);
}

static const cJSON *weight_map(const Model *model) {
  return cJSON_GetObjectItemCaseSensitive(model->index, "weight_map");
}

static int by_version(const void *a, const void *b) {
  return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

static Status add_shard(Model *model, const char *index, const char *shard) {
  if (strchr(shard, '/') || !shard[strspn(shard, ".")])
    return FAIL(INVALID, "%s: it names '%s', but an index may name only files in its own folder",
                model->name, shard);
  strings_add(&model->shards, "%.*s%s%s", (int)(basename(index) - index), index,
              strchr(index, '/') || strcmp(shard, "-") != 0 ? "" : "./", shard);
  TRY(strings_check(&model->shards));
  return access(model->shards.items[model->shards.count - 1], F_OK) == 0
             ? OK
             : FAIL(INVALID, "%s: its shard %s is missing: %s", model->name, shard,
                    strerror(errno));
}

static Status list_shards(Model *model, const char *index) {
  const cJSON *map = weight_map(model), *entry;
  size_t count = 0;
  const char **names = (const char **)calloc((size_t)cJSON_GetArraySize(map) + 1, sizeof *names);
  if (!names)
    return OUT_OF_MEMORY();
  bool is_sound = cJSON_IsObject(map) && map->child;
  cJSON_ArrayForEach(entry, map) {
    is_sound &= (names[count++] = cJSON_GetStringValue(entry)) != NULL;
  }
  Status status = is_sound ? OK
                           : FAIL(INVALID, "%s: it has no weight_map that gives each tensor's file",
                                  model->name);
  if (status == OK)
    qsort((void *)names, count, sizeof *names, by_version);
  for (size_t i = 0; status == OK && i < count; i++)
    if (!i || strcmp(names[i - 1], names[i]) != 0)
      status = add_shard(model, index, names[i]);
  free((void *)names);
  return status;
}

static Status open_index(Model *model, const char *path) {
  Text text = {0};
  if (!(model->name = utf8_copy(path)))
    return OUT_OF_MEMORY();
  int error = file_read(path, LARGEST_INDEX, &text);
  const char *stop = text_string(&text);
  model->index = error ? NULL : cJSON_ParseWithOpts(stop, &stop, true);
  size_t at = (size_t)(stop - text_string(&text));
  text_free(&text);
  if (error)
    return FAIL(error == ENOMEM ? FAILED : INVALID, "%s: cannot read the input: %s", model->name,
                strerror(error));
  return model->index ? list_shards(model, path)
                      : FAIL(INVALID, "%s: cut short or damaged: it is no JSON at byte %zu",
                             model->name, at);
}

// A name such as model-00001-of-00004.safetensors tells how many shards there should be.
static Status check_numbered(const Model *model, const char *path) {
  const char *of = strstr(basename(path), "-of-"), *number = of;
  while (number && number > path && isdigit((unsigned char)number[-1]))
    number--;
  unsigned long count = number == of ? 0 : strtoul(of + strlen("-of-"), NULL, 10);
  for (unsigned long i = 1; model->shards.count < count && i <= count; i++) {
    char shard[PATH_MAX];
    snprintf(shard, sizeof shard, "%.*s%0*lu%s", (int)(number - path), path, (int)(of - number), i,
             of);
    if (access(shard, F_OK) != 0)
      return FAIL(INVALID, "%s: its shard %s is missing", model->name, basename(shard));
  }
  return OK;
}

static Status open_folder(Model *model, const char *folder) {
  Strings indexes = {0};
  folder_match(folder, INDEX_PATTERN, &indexes);
  Status status = strings_check(&indexes);
  if (status == OK && indexes.count)
    status =
        indexes.count == 1
            ? open_index(model, *indexes.items)
            : FAIL(INVALID, "%s: it has several indexes, such as %s and %s: name one as the input",
                   folder, basename(indexes.items[0]), basename(indexes.items[1]));
  strings_free(&indexes);
  if (status != OK || model->index)
    return status;
  if (!(model->name = utf8_copy(folder)))
    return OUT_OF_MEMORY();
  folder_match(folder, "*.safetensors", &model->shards);
  TRY(strings_check(&model->shards));
  if (!model->shards.count)
    return FAIL(
        INVALID,
        "%s: it is a directory without .safetensors files: name the files to read, as in %s/*.tif",
        model->name, model->name);
  qsort((void *)model->shards.items, model->shards.count, sizeof(char *), by_version);
  return check_numbered(model, *model->shards.items);
}

Status model_open(Model *model, const char *path) {
  if (!is_folder(path))
    return open_index(model, path);
  size_t length = strlen(path);
  while (length > 1 && path[length - 1] == '/')
    length--;
  char *folder = strndup(path, length);
  Status status = folder ? open_folder(model, folder) : OUT_OF_MEMORY();
  free(folder);
  return status;
}

typedef struct {
  const char *name;
  Part *part;
} Tensor;

static int by_name(const void *a, const void *b) {
  return strcmp(((const Tensor *)a)->name, ((const Tensor *)b)->name);
}

// A copy that the index does not mean loses its reader.
static Status check_entry(const Model *model, const cJSON *entry, Tensor *tensors, size_t count) {
  Tensor wanted = {entry->string, NULL},
         *found = bsearch(&wanted, tensors, count, sizeof wanted, by_name);
  bool is_there = false;
  while (found && found > tensors && !by_name(found - 1, &wanted))
    found--;
  for (; found && found < tensors + count && !by_name(found, &wanted); found++)
    if (strcmp(basename(found->part->source->path), entry->valuestring) == 0)
      is_there = true;
    else
      found->part->read = NULL;
  return is_there ? OK
                  : FAIL(INVALID, "%s: it says that %s is in %s, which has no such tensor",
                         model->name, entry->string, entry->valuestring);
}

static Status check_tensors(const Model *model, Tensor *tensors, size_t count) {
  const cJSON *map = weight_map(model), *entry;
  qsort(tensors, count, sizeof *tensors, by_name);
  cJSON_ArrayForEach(entry, map) { TRY(check_entry(model, entry, tensors, count)); }
  for (const Tensor *each = tensors + 1; each < tensors + count; each++)
    if (each->part->read && each[-1].part->read && !by_name(each - 1, each))
      return FAIL(INVALID,
                  "%s: both %s and %s have the tensor %s, so they are not one checkpoint: name the "
                  "files to read",
                  model->name, each[-1].part->source->name, each->part->source->name, each->name);
  return OK;
}

Status model_settle(const Model *model, PartList *parts, size_t first) {
  size_t count = parts->count - first, kept = first;
  Tensor *tensors = calloc(count + 1, sizeof *tensors);
  if (!tensors)
    return OUT_OF_MEMORY();
  for (size_t i = 0; i < count; i++)
    tensors[i] = (Tensor){part_tensor_name(&parts->items[first + i]), &parts->items[first + i]};
  Status status = check_tensors(model, tensors, count);
  free(tensors);
  for (size_t i = first; i < parts->count; i++)
    if (parts->items[i].read)
      parts->items[kept++] = parts->items[i];
    else
      part_free(&parts->items[i]);
  parts->count = kept;
  return status;
}

void model_free(Model *model) {
  strings_free(&model->shards);
  free(model->name);
  cJSON_Delete(model->index);
}
