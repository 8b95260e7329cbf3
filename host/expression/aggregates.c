// The aggregates of [fields], and the stages that those inside one another need.
#include "host/expression/parser.h"

static unsigned stage_of_argument(const Aggregates *all, int step) {
  bool is_read[MOST_INPUTS + MOST_GROUP_VALUES] = {0};
  unsigned stage = 0;
  expression_find_variables(all->arguments, step, is_read);
  for (unsigned i = 0; i < all->group_value_count; i++)
    stage = is_read[MOST_INPUTS + i] ? MAX(stage, all->group_values[i].stage) : stage;
  return stage;
}

Status parser_aggregate(Parser *parser, int op, Term fraction, Term *term) {
  Aggregates *all = parser->scope.aggregates;
  double real = scalar_convert(fraction.type, F64, fraction.value).real;
  unsigned number = 0;
  while (number < all->count &&
         (all->items[number].op != op || all->items[number].argument != term->step ||
          all->items[number].origin != fraction.origin || all->items[number].fraction != real))
    number++;
  if (number == MOST_AGGREGATES)
    return FAIL(INVALID, "too many aggregates: the limit is %d", MOST_AGGREGATES);
  all->items[number].op = op;
  all->items[number].argument = term->step;
  all->items[number].fraction = real;
  all->items[number].origin = fraction.origin;
  if ((all->items[number].stage = stage_of_argument(all, term->step)) == MOST_STAGES)
    return FAIL(INVALID, "aggregates can stand inside one another %d deep at most", MOST_STAGES);
  all->count += number == all->count;
  return term_of_variable(&(Builder){parser->formulas, F64, .shares_steps = true}, (int)number, F64,
                          term);
}

Status parser_group_value(Parser *parser, Term *term) {
  Aggregates *all = parser->scope.aggregates;
  bool is_read[MOST_AGGREGATES] = {0};
  unsigned number = 0, stage = 1;
  while (number < all->group_value_count && all->group_values[number].step != term->step)
    number++;
  if (number == MOST_GROUP_VALUES)
    return FAIL(INVALID, "too many aggregates and fields stand inside others: the limit is %d",
                MOST_GROUP_VALUES);
  expression_find_variables(parser->formulas, term->step, is_read);
  for (unsigned i = 0; i < all->count; i++)
    stage = is_read[i] ? MAX(stage, all->items[i].stage + 1) : stage;
  all->group_values[number].step = term->step;
  all->group_values[number].stage = stage;
  all->group_value_count += number == all->group_value_count;
  return term_of_variable(&parser->builder, MOST_INPUTS + (int)number, F64, term);
}
