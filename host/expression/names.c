// What the names in an expression stand for.
#include "host/expression/parser.h"

#include <stdio.h>
#include <xxhash.h>

unsigned input_names_note(InputNames *found, const char *name, size_t length, const Setting *user,
                          unsigned use) {
  Key key;
  snprintf(key, sizeof key, "%.*s", (int)MIN(length, LONGEST_KEY), name);
  unsigned number = 0;
  while (number < MIN(found->count, MOST_INPUTS) && strcmp(found->names[number], key) != 0)
    number++;
  if (number == MOST_INPUTS) {
    found->count++;
    return 0;
  }
  if (number == found->count) {
    memcpy(found->names[found->count], key, sizeof key);
    found->uses[found->count++] = 0;
  }
  if (!(found->uses[number] & (USED_AS_VALUE | USED_AS_KEY)))
    found->users[number] = user;
  found->uses[number] |= use;
  return number;
}

static bool is_around_aggregates(const Parser *parser) {
  return parser->scope.aggregates && !parser->is_in_aggregate;
}

// Beside an input of f64, one of f32 is widened before any arithmetic.
static Status take_variable(Parser *parser, int number, Term *term) {
  const Scope *scope = &parser->scope;
  TRY(term_of_variable(&parser->builder, number, scope->types ? scope->types[number] : scope->type,
                       term));
  term->is_text = scope->meanings && scope->meanings[number] >= MEANS_TEXT;
  return scope->types && term->type == F32 && scope->real == F64
             ? term_apply(&parser->builder, TO_F64, term, term)
             : OK;
}

// Only its name is wanted, and every operator takes integers.
static Status note_input(Parser *parser, const NameSearch *search, Term *term) {
  const Setting *user = parser->setting;
  bool is_key = is_key_setting(user) && search->length == strlen(user->text);
  unsigned number = input_names_note(parser->scope.found, search->typed, search->length, user,
                                     is_key ? USED_AS_KEY : USED_AS_VALUE);
  return term_of_variable(&parser->builder, (int)number, I64, term);
}

static bool is_declared_input(const Parser *parser, const NameSearch *search) {
  Key name;
  snprintf(name, sizeof name, "%.*s", (int)MIN(search->length, LONGEST_KEY), search->typed);
  const Config *config = parser->setting->config;
  const Setting *heading = config_find_named(config, "input", name, "");
  // A heading may be in any letter case, but [input.k] does not take the K of [define].
  const Setting *define = config_find_under(config, &(Heading){&define_section, ""}, name);
  return strcmp(name, "x") == 0 || (heading && (!define || strcmp(define->key, name) != 0 ||
                                                strcmp(title_name(heading->title), name) == 0));
}

static bool find_field(const Aggregates *aggregates, NameSearch *search, Term *term) {
  for (unsigned i = 0; i < aggregates->field_count; i++)
    if (is_named(search, aggregates->fields[i].name)) {
      *term = (Term){.type = F64, .step = aggregates->fields[i].step};
      return true;
    }
  return false;
}

// A formula of [define] sees only those above it.
static const Setting *find_define(const Parser *parser, NameSearch *search) {
  const Setting *each = NULL, *user = parser->setting;
  while ((each = config_next_key(user->config, &define_section, each)) && each != user)
    if (is_named(search, each->key))
      return each;
  return NULL;
}

static Status take_define(Parser *parser, const NameSearch *search, const Setting *define,
                          Term *term) {
  if (define->value.is_part) {
    parser->at = search->typed;
    TRY(parser_part(parser, define, term));
    parser->at = search->typed + search->length;
    return OK;
  }
  *term = term_of_number(define->value.number, define_is_real(define));
  term->origin = XXH3_64bits(define->key, strlen(define->key));
  return OK;
}

static Status refuse_in_formula(const Setting *formula, NameSearch *search) {
  for (const Setting *each = formula; each;
       each = config_next_key(formula->config, &define_section, each))
    if (strlen(each->key) == search->length &&
        strncmp(each->key, search->typed, search->length) == 0)
      return FAIL(INVALID, "'%s' is not defined yet: a formula can use only the names above it",
                  each->key);
  name_unknown(search, "name");
  return formula->value.is_part
             ? INVALID
             : FAIL(INVALID, "not a number, nor arithmetic on the names above it: %s",
                    error_message());
}

static bool find_number(const Parser *parser, NameSearch *search, Term *term) {
  for (size_t i = 0; i < parser->scope.constant_count; i++)
    if (is_named(search, parser->scope.constants[i].name)) {
      uint64_t value = parser->scope.constants[i].value;
      *term = term_of_number((Number){true, value, (double)value}, false);
      return true;
    }
  bool is_pi = is_named(search, "pi");
  *term = term_of_number((Number){.real = is_pi ? M_PI : INFINITY}, true);
  return is_pi || is_named(search, "inf");
}

Status parser_look_up(Parser *parser, NameSearch *search, Term *term) {
  const Scope *scope = &parser->scope;
  bool sees_inputs = !is_around_aggregates(parser);
  if (!sees_inputs && find_field(scope->aggregates, search, term))
    return OK;
  for (int i = 0; sees_inputs && scope->variables[i]; i++)
    if (is_named(search, scope->variables[i]))
      return take_variable(parser, i, term);
  if (sees_inputs && scope->found && is_declared_input(parser, search))
    return note_input(parser, search, term);
  const Setting *define = find_define(parser, search);
  if (define)
    return take_define(parser, search, define, term);
  if (find_number(parser, search, term))
    return OK;
  if (parser->is_in_aggregate && find_field(scope->aggregates, search, term)) {
    if (!scope->found)
      return parser_group_value(parser, term);
    unsigned number = input_names_note(scope->found, search->typed, search->length, parser->setting,
                                       USED_AS_FIELD);
    return term_of_variable(&parser->builder, (int)number, I64, term);
  }
  if (sees_inputs && scope->found)
    return note_input(parser, search, term);
  parser->at = search->typed;
  int length = (int)MIN(search->length, LONGEST_KEY);
  if (parser->setting->section == &define_section)
    return refuse_in_formula(parser->setting, search);
  return sees_inputs ? name_unknown(search, "name")
                     : FAIL(INVALID,
                            "'%.*s' is neither a number nor a field above this one, and an input "
                            "must stand in an aggregate, as in sum(%.*s)",
                            length, search->typed, length, search->typed);
}
