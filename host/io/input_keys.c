#include "host/io/input_keys.h"

#include "host/base/names.h"
#include "host/io/formats/format.h"

#define EACH_KEY(key, config)                                                                      \
  for (const Setting *(key) = (config)->settings; (key); (key) = (key)->next)                      \
    if ((key)->section == &input_section && (key)->option && !(key)->value.is_auto)

static bool is_among(const Setting *setting, const char *keys) {
  return name_is_among(setting->key, strlen(setting->key), keys);
}

// A key that picks part of a file is warned of wherever it stands, since all is then read.
static void warn_of_key(Input *input, const Setting *key, const char *why) {
  Setting warned = *key;
  warned.line = is_among(key, "tensor|column") ? 0 : key->line;
  setting_warn_if_set(&warned, &input->warnings, why);
}

static bool picks_from_array(const PartList *parts) {
  bool any = false;
  for (size_t i = 0; i < parts->count; i++)
    any |= parts->items[i].whole != NULL;
  return any;
}

void input_check_keys_for_files(Input *input, const Config *config, unsigned formats) {
  static const char *const reasons[FORMAT_COUNT] = {[FORMAT_RAW] = "no input is a raw file",
                                                    [FORMAT_SAFETENSORS] = "no input has tensors",
                                                    [FORMAT_TEXT] = "no input is text"};
  EACH_KEY(key, config) {
    Format format = format_of_key(key->key);
    if (is_among(key, "column") && picks_from_array(&input->parts))
      continue;
    if (format != FORMAT_COUNT && !(formats >> format & 1))
      warn_of_key(input, key, reasons[format]);
    else if (is_among(key, "generate|count|low|high|seed|value"))
      warn_of_key(input, key, "a file is read, and nothing is generated");
    else if (is_among(key, "type") && strcmp(key->title, "input") == 0 &&
             !(formats >> FORMAT_RAW & 1) && key->value.count != input->parts.items->type)
      warn_of_key(input, key, "the file gives the type");
  }
}

Status input_check_keys_for_generator(Input *input, const Config *config) {
  static const char *const unread[] = {"value", "value|seed", "low|high|seed"};
  uint64_t mode = config_count(config, "input.generate", 0);
  EACH_KEY(key, config) {
    bool is_for_file =
        is_among(key, "format|compression") || format_of_key(key->key) != FORMAT_COUNT;
    if (is_for_file && !key->line && config->path)
      return REFUSE(key, "this key is for a file, but none is named, and the data would be "
                         "generated: name the file after the config");
    if (is_for_file)
      warn_of_key(input, key, "no file is named, and the data is generated");
    else if (is_among(key, unread[mode]))
      warn_of_key(input, key, "this kind of generated data does not use it");
  }
  return OK;
}
