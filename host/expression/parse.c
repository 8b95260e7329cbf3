// The grammar, with Python's precedence and C's spelling.
#include "host/base/time.h"
#include "host/expression/parser.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef enum {
  EITHER,
  BOTH,
  NEGATION,
  COMPARISON,
  BITS_OR,
  BITS_AND,
  SHIFT,
  SUM,
  PRODUCT,
  SIGN,
  RAISE
} Level;

// A longer spelling stands before any that it begins with.
static const struct Infix {
  const char *spelling;
  Level level;
  Operator op;
} infixes[] = {
    {"||", EITHER, OR},          {"or", EITHER, OR},           {"&&", BOTH, AND},
    {"and", BOTH, AND},          {"<<", SHIFT, SHIFT_LEFT},    {">>", SHIFT, SHIFT_RIGHT},
    {"<=", COMPARISON, AT_MOST}, {">=", COMPARISON, AT_LEAST}, {"==", COMPARISON, EQUAL},
    {"!=", COMPARISON, UNEQUAL}, {"<", COMPARISON, LESS},      {">", COMPARISON, GREATER},
    {"|", BITS_OR, BIT_OR},      {"&", BITS_AND, BIT_AND},     {"+", SUM, ADD},
    {"-", SUM, SUBTRACT},        {"**", RAISE, POWER},         {"^", RAISE, POWER},
    {"*", PRODUCT, MULTIPLY},    {"/", PRODUCT, DIVIDE},       {"%", PRODUCT, REMAINDER},
};

static Status parse_choice(Parser *parser, Term *term);
static Status parse_level(Parser *parser, Level level, Term *term);

static bool sees(Parser *parser, const char *spelling) {
  parser->at += strspn(parser->at, " \t\r\n");
  size_t length = strlen(spelling);
  return strncmp(parser->at, spelling, length) == 0 &&
         !(is_in_name(*spelling) && is_in_name(parser->at[length]));
}

static bool takes(Parser *parser, const char *spelling) {
  bool seen = sees(parser, spelling);
  parser->at += seen ? strlen(spelling) : 0;
  return seen;
}

static Status unexpected(const Parser *parser, const char *wanted) {
  if (*parser->at == '=')
    return FAIL(INVALID, "a lone = is no operator: to compare, write ==, <= or >=");
  return FAIL(INVALID, *parser->at ? "expected %s" : "expected %s, but the expression ends",
              wanted);
}

static Status apply_at(Parser *parser, const char *place, Operator op, const Term *given,
                       Term *result) {
  Term operands[3];
  memcpy(operands, given, (size_t)operators[op].arity * sizeof *given);
  Status status = parser_take_quoted(parser, op, operands);
  if (status == OK)
    status = term_apply(&parser->builder, op, operands, result);
  if (status != OK)
    parser->at = place;
  return status;
}

// Beside a column of times, 2026-03-01 is not meant as a subtraction.
static Status check_not_a_date(const Parser *parser) {
  const Scope *scope = &parser->scope;
  size_t length = strspn(parser->at, "0123456789-/");
  for (int i = 0; scope->meanings && scope->variables[i]; i++)
    if (scope->meanings[i] == MEANS_TIME && time_is_meant(parser->at, length))
      return FAIL(INVALID, "a date needs quotes, as in \"2026-03-01\"");
  return OK;
}

static Status parse_number(Parser *parser, Term *term) {
  TRY(check_not_a_date(parser));
  const char *text = parser->at, *end = text;
  bool hexadecimal = text[0] == '0' && tolower((unsigned char)text[1]) == 'x', real = false;
  for (; is_in_name(*end) || *end == '.'; end++) {
    bool exponent = !hexadecimal && tolower((unsigned char)*end) == 'e';
    real |= exponent || *end == '.';
    end += exponent && (end[1] == '-' || end[1] == '+');
  }
  Number number;
  if (!number_parse(text, (size_t)(end - text), &number))
    return FAIL(INVALID,
                "not a number: write it like 12, 0.5, 1e-3 or 0xff, and a product as 2 * x");
  *term = term_of_number(number, real);
  parser->at = end;
  return OK;
}

static Status parse_loop(Parser *parser, Operator op, Term *term) {
  Term outer = parser->i;
  TRY(term_begin_loop(&parser->builder, parser->scope.dimensions, &parser->i));
  TRY(parse_choice(parser, term));
  if (!takes(parser, ")"))
    return unexpected(parser, "an operator or )");
  TRY(term_end_loop(&parser->builder, op, parser->i, term));
  parser->i = outer;
  return OK;
}

static Status parse_coordinate(Parser *parser, Term *term) {
  if (!takes(parser, "["))
    return FAIL(
        INVALID,
        "x is a point: take a coordinate, as x[0], or x[i] inside sum(), prod(), min() or max()");
  const char *place = parser->at;
  int first = parser->builder.expression->length;
  TRY(parse_choice(parser, term));
  if (!takes(parser, "]"))
    return unexpected(parser, "an operator or ]");
  Status status = term_coordinate(&parser->builder, parser->scope.dimensions, first, parser->i.step,
                                  parser->guard, term);
  parser->at = status == OK ? parser->at : place;
  return status;
}

// With a comma, min and max are those of their arguments.
static bool has_one_argument(const char *at) { return at[option_item_length(at)] != ','; }

static Status parse_fraction(Parser *parser, Term *fraction) {
  if (!takes(parser, ","))
    return unexpected(parser, "a comma and a fraction, as in quantile(x, 0.99)");
  const char *place = parser->at + strspn(parser->at, " ");
  TRY(parse_choice(parser, fraction));
  if (fraction->is_constant && !fraction->quoted)
    return OK;
  parser->at = place;
  return FAIL(INVALID, "the fraction of a quantile is a number, the same for all elements");
}

static Status parse_aggregate(Parser *parser, int op, Term *term) {
  const char *name = parser->scope.aggregates->ops[op];
  Builder around = parser->builder;
  bool is_inside = parser->is_in_aggregate;
  Term fraction = {true, .type = I64};
  parser->formulas = is_inside ? parser->formulas : around.expression;
  parser->builder = (Builder){parser->scope.aggregates->arguments, parser->scope.real, true, true};
  parser->is_in_aggregate = true;
  TRY(parse_choice(parser, term));
  TRY(parser_need_number(parser, term));
  if (strcmp(name, "quantile") == 0)
    TRY(parse_fraction(parser, &fraction));
  if (!takes(parser, ")"))
    return unexpected(parser, "an operator or )");
  TRY(term_settle(&parser->builder, term));
  parser->builder = around;
  parser->is_in_aggregate = is_inside;
  TRY(parser_aggregate(parser, op, fraction, term));
  return is_inside ? parser_group_value(parser, term) : OK;
}

static Status parse_call(Parser *parser, NameSearch *search, Term *term) {
  if (parser->scope.dimensions && is_named(search, "sum"))
    return parse_loop(parser, ADD, term);
  if (parser->scope.dimensions && is_named(search, "prod"))
    return parse_loop(parser, MULTIPLY, term);
  for (Operator op = MINIMUM; parser->scope.dimensions && op <= MAXIMUM; op++)
    if (is_named(search, operators[op].name) && has_one_argument(parser->at))
      return parse_loop(parser, op, term);
  const Aggregates *aggregates = parser->scope.aggregates;
  for (int op = 0; aggregates && aggregates->ops[op]; op++)
    if (is_named(search, aggregates->ops[op]) &&
        (has_one_argument(parser->at) || !name_is_among(search->typed, search->length, "min|max")))
      return parse_aggregate(parser, op, term);
  Operator op = FIRST_FUNCTION;
  while (op < OPERATOR_COUNT && !is_named(search, operators[op].name))
    op++;
  if (op == OPERATOR_COUNT) {
    parser->at = search->typed;
    return name_unknown(search, "function");
  }
  Term operands[2];
  int arity = operators[op].arity, count = 0;
  bool folds = op == MINIMUM || op == MAXIMUM;
  do {
    if (count == 2 && folds)
      TRY(apply_at(parser, search->typed, op, operands, &operands[--count - 1]));
    if (count < arity)
      TRY(parse_choice(parser, &operands[count]));
  } while (count++ < arity && takes(parser, ","));
  if (count != arity) {
    parser->at = search->typed;
    return FAIL(INVALID, "%s takes %s", operators[op].name,
                folds        ? "two arguments or more"
                : arity == 2 ? "two arguments"
                             : "one argument");
  }
  return takes(parser, ")") ? apply_at(parser, search->typed, op, operands, term)
                            : unexpected(parser, "an operator or )");
}

static Status parse_value_name(Parser *parser, NameSearch *search, Term *term) {
  unsigned dimensions = parser->scope.dimensions;
  if (dimensions && is_named(search, "x"))
    return parse_coordinate(parser, term);
  bool is_i = parser->i.step >= 0 && is_named(search, "i");
  if (is_i || (dimensions && is_named(search, "d"))) {
    *term = is_i ? parser->i : term_of_number((Number){true, dimensions, dimensions}, false);
    term->shapes_code = !is_i;
    return OK;
  }
  return parser_look_up(parser, search, term);
}

// The text of `by = Status Code` is no expression, so it is the name of a column as it stands.
static bool is_title_of_keys(const Parser *parser) {
  const char *at = parser->setting->text;
  if (parser->at != at || !is_key_setting(parser->setting))
    return false;
  for (size_t length; *at; at += length + (at[length] == ' ')) {
    for (length = 0; is_in_name(at[length]);)
      length++;
    if (!length || name_is_among(at, length, "and|or|not"))
      return false;
  }
  return true;
}

static Status parse_operand(Parser *parser, Term *term) {
  if (takes(parser, "(")) {
    TRY(parse_choice(parser, term));
    return takes(parser, ")") ? OK : unexpected(parser, "an operator or )");
  }
  if (sees(parser, "!") || sees(parser, "not"))
    return FAIL(INVALID, "a negation binds more loosely than this operator: put it in parentheses");
  if (isdigit((unsigned char)*parser->at) || *parser->at == '.')
    return parse_number(parser, term);
  if (*parser->at == '"' || *parser->at == '\'')
    return parser_quoted(parser, term);
  const char *name = parser->at;
  bool takes_all = is_title_of_keys(parser);
  while (takes_all ? *parser->at : is_in_name(*parser->at))
    parser->at++;
  if (parser->at == name)
    return unexpected(parser, "a number, a name or (");
  NameSearch search = name_search(name, (size_t)(parser->at - name));
  return takes(parser, "(") ? parse_call(parser, &search, term)
                            : parse_value_name(parser, &search, term);
}

static Status descend(Parser *parser) {
  return parser->depth++ <= DEEPEST_NESTING
             ? OK
             : FAIL(INVALID, "nested too deeply: the limit is %d levels", DEEPEST_NESTING);
}

static Status parse_nested(Parser *parser, Level level, Term *term) {
  TRY(descend(parser));
  TRY(parse_level(parser, level, term));
  parser->depth--;
  return OK;
}

static Status parse_prefixed(Parser *parser, Level level, Term *term) {
  if (takes(parser, "+"))
    return parse_nested(parser, SIGN, term);
  const char *place = parser->at;
  bool negative = takes(parser, "-");
  if (!negative && !(level <= NEGATION && (takes(parser, "!") || takes(parser, "not"))))
    return parse_operand(parser, term);
  TRY(parse_nested(parser, negative ? SIGN : NEGATION, term));
  return apply_at(parser, place, negative ? NEGATE : NOT, term, term);
}

static const struct Infix *next_infix(Parser *parser) {
  for (size_t i = 0; i < LENGTH(infixes); i++)
    if (sees(parser, infixes[i].spelling))
      return &infixes[i];
  return NULL;
}

// What is used only if the condition has that truth: the right of && or ||, or a side of a choice.
static Status parse_guarded(Parser *parser, Term condition, bool truth, const struct Infix *after,
                            Term *term) {
  Guard guard = {parser->guard, condition, truth, parser->i.step};
  parser->guard = &guard;
  Status status = after ? parse_level(parser, after->level + 1, term) : parse_choice(parser, term);
  parser->guard = guard.outer;
  return status;
}

// Operators of `level` and tighter.
static Status parse_level(Parser *parser, Level level, Term *term) {
  TRY(parse_prefixed(parser, level, term));
  Term pair[2] = {0};
  bool after_comparison = false;
  for (const struct Infix *infix; (infix = next_infix(parser)) && infix->level >= level;) {
    const char *place = parser->at;
    parser->at += strlen(infix->spelling);
    // a < b < c is a < b && b < c.
    bool chained = after_comparison && infix->level == COMPARISON;
    Term so_far = *term;
    pair[0] = chained ? pair[1] : so_far;
    TRY(infix->level == RAISE  ? parse_nested(parser, SIGN, &pair[1])
        : infix->level <= BOTH ? parse_guarded(parser, so_far, infix->op == AND, infix, &pair[1])
                               : parse_level(parser, infix->level + 1, &pair[1]));
    TRY(apply_at(parser, place, infix->op, pair, term));
    if (chained)
      TRY(apply_at(parser, place, AND, (Term[]){so_far, *term}, term));
    after_comparison = infix->level == COMPARISON;
  }
  return OK;
}

static Status parse_choice(Parser *parser, Term *term) {
  TRY(descend(parser));
  TRY(parse_level(parser, EITHER, term));
  if (takes(parser, "?")) {
    const char *place = parser->at - 1;
    Term parts[3] = {*term};
    TRY(parse_guarded(parser, *parts, true, NULL, &parts[1]));
    if (!takes(parser, ":"))
      return unexpected(parser, "an operator or :");
    TRY(parse_guarded(parser, *parts, false, NULL, &parts[2]));
    TRY(apply_at(parser, place, CHOOSE, parts, term));
  }
  parser->depth--;
  return OK;
}

static Status parse_whole(Parser *parser, Term *term) {
  if (strlen(parser->at) > LONGEST_EXPRESSION)
    return FAIL(INVALID, "too long: the limit is %d characters", LONGEST_EXPRESSION);
  TRY(parse_choice(parser, term));
  return *parser->at ? unexpected(parser, "an operator") : parser_need_number(parser, term);
}

static Status refuse_at(const Parser *parser, const char *text) {
  enum { CONTEXT = 40 };
  if (parser->faulty_part && parser->faulty_part != parser->setting)
    return FAIL(INVALID, "%s\n    as %s.%s uses it", error_message(), parser->setting->title,
                parser->setting->key);
  int column = (int)(parser->at - text), shown = MIN(column, CONTEXT);
  return REFUSE(parser->setting, "column %d: %s\n    %.*s\n    %*s^", column + 1, error_message(),
                shown + CONTEXT, parser->at - shown, shown, "");
}

Status parser_part(Parser *parser, const Setting *part, Term *term) {
  if ((parser->part_characters += strlen(part->text)) > LONGEST_EXPRESSION)
    return FAIL(INVALID, "too long with its parts written out: the limit is %d characters",
                LONGEST_EXPRESSION);
  const Setting *user = parser->setting;
  const char *at = parser->at;
  parser->setting = part;
  parser->at = part->text;
  Status status = parse_whole(parser, term);
  if (status != OK && !parser->faulty_part) {
    parser->faulty_part = part;
    status = refuse_at(parser, part->text);
  }
  parser->setting = user;
  parser->at = at;
  return status;
}

static Status make_room(Expression *expression) {
  return expression->steps || (expression->steps = malloc(MOST_STEPS * sizeof(Step)))
             ? OK
             : OUT_OF_MEMORY();
}

Status expression_parse(Expression *expression, const Setting *setting, Scope scope) {
  *expression = (Expression){0};
  TRY(make_room(expression));
  Parser parser = {{expression, scope.real, .shares_steps = true},
                   setting,
                   scope,
                   .i.step = -1,
                   .at = setting->text};
  Term term;
  return parse_whole(&parser, &term) == OK && term_finish(&parser.builder, term) == OK
             ? OK
             : refuse_at(&parser, setting->text);
}

static Status keep_field(Parser *parser, Term *term) {
  Aggregates *all = parser->scope.aggregates;
  if (all->field_count == MOST_AGGREGATES)
    return FAIL(INVALID, "too many fields: the limit is %d", MOST_AGGREGATES);
  TRY(term_apply(&parser->builder, TO_F64, term, term));
  all->fields[all->field_count].name = parser->setting->key;
  all->fields[all->field_count++].step = term->step;
  return OK;
}

Status expression_extend(Expression *expression, const Setting *setting, const char *text,
                         Scope scope, int *step) {
  TRY(make_room(expression));
  if (scope.aggregates)
    TRY(make_room(scope.aggregates->arguments));
  Parser parser = {
      {expression, scope.aggregates ? F64 : scope.real, .shares_steps = !scope.dimensions},
      setting,
      scope,
      .i.step = -1,
      .at = text};
  Term term;
  if (parse_whole(&parser, &term) != OK ||
      (scope.aggregates ? keep_field(&parser, &term) : term_settle(&parser.builder, &term)) != OK)
    return refuse_at(&parser, text);
  // An input by itself keeps its type.
  const Step *last = &expression->steps[term.step];
  *step = last->op == CONVERT && !scope.aggregates && !strchr(text, '(') ? last->operands[0]
                                                                         : term.step;
  return OK;
}

Status expression_make_real(Expression *expression, Type type, int *step) {
  Term term = {.type = expression->steps[*step].type, .step = *step};
  TRY(term_apply(&(Builder){expression, type, .shares_steps = true}, type == F32 ? TO_F32 : TO_F64,
                 &term, &term));
  *step = term.step;
  return OK;
}

Status expression_add_variable(Expression *expression, int number, Type type, int *step) {
  Term term;
  TRY(make_room(expression));
  TRY(term_of_variable(&(Builder){expression, F64, .shares_steps = true}, number, type, &term));
  *step = term.step;
  return OK;
}

Status expression_add_isinf(Expression *expression, Type real, int of, int *step) {
  Term term = {.type = expression->steps[of].type, .step = of};
  TRY(term_apply(&(Builder){expression, real, .shares_steps = true}, ISINF, &term, &term));
  *step = term.step;
  return OK;
}

Status expression_add_square(Expression *expression, int of, int *step) {
  Builder builder = {expression, F64, .shares_steps = true};
  TRY(expression_make_real(expression, F64, &of));
  Term term = {.type = F64, .step = of};
  TRY(term_apply(&builder, MULTIPLY, (Term[]){term, term}, &term));
  *step = term.step;
  return OK;
}

Status expression_number(const Setting *setting, const Constant *constants, size_t count,
                         Number *number) {
  if (number_parse(setting->text, strlen(setting->text), number))
    return OK;
  Expression expression;
  Status status =
      expression_parse(&expression, setting, (Scope){.real = F64, .constants = constants, count});
  if (status == OK) {
    Scalar value = expression_evaluate(&expression, NULL);
    bool is_real = type_is_real(expression_type(&expression));
    number->real = is_real ? value.real : (double)value.whole;
    number->is_whole = !is_real || (value.real == floor(value.real) && fabs(value.real) <= 0x1p64);
    number->whole = !is_real ? value.whole : number->is_whole ? (Wide)value.real : 0;
  }
  expression_free(&expression);
  return status;
}
