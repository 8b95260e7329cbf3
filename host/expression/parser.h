// What the grammar (parse.c) and the meaning of names (names.c) share.
#ifndef GPUPRIM_HOST_EXPRESSION_PARSER_H
#define GPUPRIM_HOST_EXPRESSION_PARSER_H

#include "host/base/names.h"
#include "host/expression/term.h"

typedef struct {
  Builder builder;
  const Setting *setting;
  Scope scope;
  Term i;         // of the innermost loop; its step is -1 outside any
  const char *at; // after a failure, where it is
  int depth;
  bool is_in_aggregate;
  Expression *formulas; // if so, that of the outermost level
  const Guard *guard;
  const Setting *faulty_part; // the innermost in which parsing failed
  size_t part_characters;     // parsed so far, with a part counted at each use
} Parser;

static inline bool is_key_setting(const Setting *setting) {
  return strcmp(setting->key, "by") == 0 && setting->section->is_op;
}

// Offers the name to the search too.
static inline bool is_named(NameSearch *search, const char *name) {
  return name_offer(search, name) && strncmp(search->typed, name, search->length) == 0;
}

// A variable, a field, or a number by its name.
Status parser_look_up(Parser *parser, NameSearch *search, Term *term);
// The value of a formula of [define] that depends on the point, where its name stands.
Status parser_part(Parser *parser, const Setting *part, Term *term);

// aggregates.c

// Turns the term, which is among the aggregates' arguments, into that aggregate of it, for a
// formula. `fraction` is for a quantile.
Status parser_aggregate(Parser *parser, int op, Term fraction, Term *term);
// Turns a term of the formulas into its value for the element's group, among the arguments.
Status parser_group_value(Parser *parser, Term *term);

// quoted.c

Status parser_quoted(Parser *parser, Term *term);
// Makes numbers of any text and quoted times among an operator's operands.
Status parser_take_quoted(Parser *parser, Operator op, Term *operands);
// The same for a term that no operator takes.
static inline Status parser_need_number(Parser *parser, Term *term) {
  return parser_take_quoted(parser, CONVERT, term);
}

#endif
