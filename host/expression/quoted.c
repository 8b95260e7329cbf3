// Quoted text in an expression. Beside a column of text it gets a number, which the reader gives to
// the cells that equal it. Anywhere else it is a time.
#include "host/base/time.h"
#include "host/expression/parser.h"

static size_t length_of(const char *quoted) { return strcspn(quoted + 1, (char[]){*quoted, 0}); }

Status parser_quoted(Parser *parser, Term *term) {
  size_t length = length_of(parser->at);
  if (!parser->at[1 + length])
    return FAIL(INVALID, "this quote is not closed");
  *term = (Term){true, I64, .quoted = parser->at};
  parser->at += length + 2;
  return OK;
}

static Status number_text(Strings *texts, Term *term) {
  size_t length = length_of(term->quoted), number = 0;
  while (number < texts->count && (strlen(texts->items[number]) != length ||
                                   memcmp(texts->items[number], term->quoted + 1, length) != 0))
    number++;
  if (number == texts->count)
    strings_add(texts, "%.*s", (int)length, term->quoted + 1);
  *term = term_of_number((Number){true, number, (double)number}, false);
  return strings_check(texts);
}

static Status read_time(Term *term) {
  int64_t time;
  if (time_read(term->quoted + 1, length_of(term->quoted), &time) != OK)
    return FAIL(INVALID, "%s; quoted text that is no time needs == or != and a column of text",
                error_message());
  *term = term_of_number((Number){true, time, (double)time}, false);
  return OK;
}

// While only the names are wanted, it is not known which are text.
static void note_meeting(Parser *parser, Operator op, const char *quoted, Term other) {
  bool is_time = op != EQUAL && op != UNEQUAL && time_is_meant(quoted + 1, length_of(quoted));
  const Step *step = other.is_constant ? NULL : &parser->builder.expression->steps[other.step];
  if (step && step->op == VARIABLE && *step->operands < MOST_INPUTS &&
      (parser->is_in_aggregate || !parser->scope.aggregates))
    parser->scope.found->uses[*step->operands] |= is_time ? USED_AS_TIME : USED_WITH_QUOTED;
}

Status parser_take_quoted(Parser *parser, Operator op, Term *operands) {
  int arity = operators[op].arity;
  for (int i = 0; i < arity; i++) {
    Term *own = &operands[i], *other = &operands[arity == 2 ? !i : i];
    if (!own->quoted)
      continue;
    if (parser->scope.found) {
      note_meeting(parser, op, own->quoted, *other);
      *own = term_of_number((Number){.is_whole = true}, false);
    } else if (other->is_text && (op == EQUAL || op == UNEQUAL)) {
      TRY(number_text(parser->scope.texts, own));
      other->is_text = false;
    } else if (!other->is_text) {
      TRY(read_time(own));
    }
  }
  for (int i = 0; i < arity; i++)
    if (operands[i].is_text)
      return FAIL(
          INVALID,
          "%s holds text, so it can only be `by`, or be compared with quoted text by == "
          "and !=",
          parser->scope.variables[*parser->builder.expression->steps[operands[i].step].operands]);
  return OK;
}
