#include "host/custom/argument.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const Option options[] = {
    {"value", OPTION_TEXT, .help = "a scalar; with count, what fills a buffer. An expression"},
    {"count", OPTION_TEXT,
     "the elements of a buffer, zero unless generated. An expression, or auto: a caller's",
     .may_be_auto = true},
    {"low", OPTION_TEXT, .help = "as in [input], whose other keys a buffer takes too"},
    {"high", OPTION_TEXT, .help = "likewise; both are expressions"},
    {"save", OPTION_PATH, "writes the buffer after the run: .npy, .csv or .bin", .is_output = true},
    {"expect", OPTION_PATH, .help = "a file with the right values, for --verify and the tuner"},
    {"tolerance", OPTION_NUMBER,
     .help = "how far a value may be off: relative, and absolute below 1"},
    {0},
};
const Section argument_section = {"arg", options, .lender = &input_section, .is_named = true};

void constants_add(Constants *constants, const char *name, const char *suffix, uint64_t value) {
  Constant *constant = &constants->items[constants->count++];
  snprintf(constant->name, sizeof constant->name, "%s%s", name, suffix);
  constant->value = value;
}

static const Setting *own(const Argument *argument, const char *key) {
  Heading heading = {.section = &argument_section};
  memcpy(heading.title, argument->heading->title, sizeof(Key));
  return config_find_under(argument->heading->config, &heading, key);
}

static Status evaluate(const Setting *setting, const Constants *constants, Number *number) {
  return expression_number(setting, constants->items, constants->count, number);
}

Status argument_configure(Argument *argument, const Setting *heading, const Constants *constants) {
  *argument = (Argument){heading, .name = strchr(heading->title, '.') + 1};
  const Setting *type = own(argument, "type"), *tolerance = own(argument, "tolerance");
  argument->file = own(argument, "file");
  argument->count = own(argument, "count");
  argument->save = own(argument, "save");
  argument->expect = own(argument, "expect");
  argument->is_buffer = argument->file || argument->count || own(argument, "generate");
  argument->is_output = argument->save || argument->expect || tolerance;
  argument->tolerance = tolerance ? tolerance->value.number.real : 0;
  if (!(argument->tolerance >= 0))
    return REFUSE(tolerance, "must be 0 or more");
  if (!argument->is_buffer && (argument->is_output || !own(argument, "value")))
    return REFUSE(heading, "[%s] needs %sa count or a file for a buffer", heading->title,
                  argument->is_output ? "" : "a value for a scalar, or ");
  argument->is_null = !argument->is_buffer && strcmp(own(argument, "value")->text, "0") == 0;
  if (argument->file && own(argument, "value"))
    return REFUSE(own(argument, "value"), "the file gives the values: remove one of the two");
  if (!type && !argument->file)
    return REFUSE(heading, "[%s] needs a type: add a line such as type = f32", heading->title);
  argument->type = type ? (Type)type->value.count : TYPE_COUNT;
  for (const Option *option = options; option->kind == OPTION_TEXT; option++)
    if (own(argument, option->name) && !own(argument, option->name)->value.is_auto)
      TRY(evaluate(own(argument, option->name), constants, &(Number){0}));
  return OK;
}

// Keeps its title and line, so that messages still point at what the user wrote.
static Status adopt_as_input(Config *input, Setting setting, const Constants *constants) {
  const Option *written = setting.option;
  setting.section = &input_section;
  if (written &&
      option_find(input->schema, &input_section, written->name, setting.key, &setting.option) != OK)
    return OK;
  if (setting.option != written) {
    Number number;
    TRY(evaluate(&setting, constants, &number));
    bool is_plain = number_parse(setting.text, strlen(setting.text), &(Number){0});
    Numeral numeral =
        number.is_whole ? numeral_of_whole(number.whole) : numeral_of_real(number.real);
    if (option_parse(setting.option, is_plain ? setting.text : numeral.text, &setting.value) != OK)
      return REFUSE(&setting, "%s%s%s", is_plain ? "" : numeral.text, is_plain ? "" : ": ",
                    error_message());
  }
  return config_adopt(input, setting);
}

// A config that has the argument's keys as its [input].
static Status describe_as_input(const Argument *argument, const Constants *constants,
                                Config *input) {
  const Config *config = argument->heading->config;
  if (config->path && !(input->path = strdup(config->path)))
    return OUT_OF_MEMORY();
  for (const Setting *each = config->settings; each; each = each->next)
    if (each == own(argument, each->key))
      TRY(adopt_as_input(input, *each, constants));
  if (!argument->is_buffer)
    TRY(config_set(input, "input.count", "1"));
  if (own(argument, "value") && !own(argument, "generate"))
    TRY(config_set(input, "input.generate", "constant"));
  return OK;
}

static Status read_values(const Input *input, Values *values) {
  TRY(input_type(input, &values->type));
  input_put_in_order(input);
  TRY(input_load(input, UNKNOWN_COUNT, &values->elements));
  values->count = values->elements.size / type_size(values->type);
  values->is_there = true;
  return OK;
}

bool argument_convert(Type from, Scalar value, Type to, uint64_t *bits) {
  bool is_real = type_is_real(from);
  double real = is_real ? value.real : (double)value.whole;
  bool is_exact = !is_real || (real == floor(real) && fabs(real) < 0x1p53);
  Wide whole = !is_real ? value.whole : is_exact ? (Wide)real : 0;
  *bits = type_is_real(to) ? real_to_bits(to, real) : (uint64_t)whole;
  return type_is_real(to) ||
         (is_exact && whole >= integer_least(to) && whole <= integer_greatest(to));
}

// Text has no type of its own, and comes in 8 bytes a value. No type is wider, so this can work in
// place.
static Status convert_text(const Argument *argument, Values *values) {
  Type from = values->type, type = values->type = argument->type;
  for (uint64_t i = 0; i < values->count; i++) {
    uint64_t bits;
    memcpy(&bits, values->elements.data + i * sizeof bits, sizeof bits);
    Scalar value = scalar_at(from, &bits, 0);
    if (!argument_convert(from, value, type, &bits))
      return REFUSE(argument->file,
                    "value %" PRIu64 " is %s, and text gives %s only whole numbers in its range",
                    i + 1, numeral_of(from, value).text, type_name(type));
    memcpy(values->elements.data + i * type_size(type), &bits, type_size(type));
  }
  return OK;
}

static Status read_as_stated(const Argument *argument, const Input *input, Values *values,
                             Strings *files, Warnings *warnings) {
  TRY(read_values(input, values));
  const Part *first = input->parts.items;
  TRY(input_describe(input, files, warnings));
  if (argument->type == TYPE_COUNT || argument->type == values->type)
    return OK;
  if (first->is_text)
    return convert_text(argument, values);
  warn(warnings, "%s holds %s, so %s is that and not %s", part_name(first), type_name(values->type),
       argument->name, type_name(argument->type));
  return OK;
}

static Status make_values(const Argument *argument, const Config *config, Values *values,
                          Strings *files, Warnings *warnings) {
  *values = (Values){argument->type, .count = config_count(config, "input.count", 0)};
  if (!argument->file && !config_find(config, "input.generate"))
    return OK;
  Input *input;
  TRY(input_open(&input, config, NULL, 0));
  Status status = read_as_stated(argument, input, values, files, warnings);
  input_close(input);
  return status;
}

static Status write_recipe(const Config *input, Text *recipe) {
  for (const Setting *each = input->settings; each; each = each->next)
    text_printf(recipe, "%" PRIu64 " %s %a\n", each->value.count,
                numeral_of_whole(each->value.number.whole).text, each->value.number.real);
  return text_check(recipe);
}

Status argument_load(const Argument *argument, const Constants *constants, Values *values,
                     Strings *files, Warnings *warnings) {
  if (argument->count && argument->count->value.is_auto)
    return REFUSE(argument->count,
                  "that is for a caller's array, as from Python: to run the config, give a count");
  Config *input;
  Text recipe = {0};
  TRY(config_create(argument->heading->config->schema, &input));
  Status status = describe_as_input(argument, constants, input);
  if (status == OK)
    status = write_recipe(input, &recipe);
  if (status == OK && strcmp(text_string(&recipe), text_string(&values->recipe)) != 0) {
    values_free(values);
    status = make_values(argument, input, values, files, warnings);
  }
  text_free(status == OK ? &values->recipe : &recipe);
  values->recipe = status == OK ? recipe : values->recipe;
  config_destroy(input);
  return status;
}

Status argument_load_expected(const Argument *argument, Type type, Values *expected) {
  Config *config;
  Input *input = NULL;
  TRY(config_create(argument->heading->config->schema, &config));
  Status status = config_set(config, "input.type", type_name(type));
  if (status == OK)
    status = input_open(&input, config, (const char *[]){argument->expect->text}, 1);
  values_free(expected);
  if (status == OK)
    status = read_values(input, expected);
  input_close(input);
  config_destroy(config);
  if (status == INVALID)
    setting_blame(argument->expect);
  return status;
}

void values_free(Values *values) {
  text_free(&values->elements);
  text_free(&values->recipe);
  *values = (Values){0};
}
