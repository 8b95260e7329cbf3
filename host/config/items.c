// Settings whose text is a list of expressions.
#include "host/config/config.h"

#include <stdlib.h>
#include <string.h>

typedef Status Take(void *context, const Setting *item);

static Status split(Setting item, const Setting *whole, Take *take, void *context) {
  size_t last = strlen(item.text) - 1;
  bool is_enclosed = strchr("([", *item.text) && strchr(")]", item.text[last]);
  if (is_enclosed && item.text[1 + option_item_length(item.text + 1)] == ',') {
    item.text[last] = '\0';
    item.text++;
  }
  for (;;) {
    char *end = item.text + option_item_length(item.text);
    if (*end != ',')
      return take(context, &item);
    if (option_check_comma(end) != OK)
      return REFUSE(whole, "%s", error_message());
    *end = '\0';
    TRY(take(context, &item));
    item.text = end + 1 + strspn(end + 1, " \t");
  }
}

Status setting_for_each_item(const Setting *setting, Take *take, void *context) {
  Setting item = *setting;
  if (!(item.text = strdup(setting->text)))
    return OUT_OF_MEMORY();
  Status status = split(item, setting, take, context);
  free(item.text);
  return status;
}
