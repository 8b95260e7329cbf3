// Prints expressions as CUDA.
#include "host/expression/code.h"

static void print_literal(Type type, Scalar value, Text *text) {
  text_printf(text, "%s(", type_name(type));
  if (!type_is_real(type))
    text_printf(text, "%sULL)", numeral_of_whole(value.whole).text);
  else if (isfinite(value.real))
    text_printf(text, "%s)", numeral_of_real(value.real).text);
  else
    text_printf(text, "bit_cast<f64>(%#llxULL))",
                (unsigned long long)real_to_bits(F64, value.real));
}

static void add_number(Code *code, Type type, Scalar value) {
  code->numbers[code->number_count++] =
      type_is_real(type) ? real_to_bits(type, value.real) : (uint64_t)value.whole;
}

static void print_number(Code *code, Type type, Scalar value) {
  if (code->number_count == (code->reads_inputs ? MOST_NUMBERS_BESIDE_INPUTS : MOST_NUMBERS)) {
    print_literal(type, value, &code->macros);
    return;
  }
  // A byte is compared with an i32 in one instruction, and there is time for no more.
  bool is_narrow = code->has_narrow_values && type == I64 && value.whole == (int32_t)value.whole;
  text_printf(&code->macros, "number<%s>(numbers, %u)", type_name(is_narrow ? I32 : type),
              code->number_count);
  add_number(code, type, value);
}

void code_define_number(Code *code, const char *name, Type type, Scalar value) {
  text_printf(&code->macros, "#define %s %s(", name, type_name(type));
  print_number(code, type, value);
  text_printf(&code->macros, ")\n");
}

static void print_operation(const Step *step, Text *text) {
  for (const char *at = operators[step->op].cuda; *at; at++) {
    if (*at == '$')
      text_printf(text, "t%d", step->operands[*++at - '0']);
    else
      text_append(text, at, 1);
  }
}

static void print_loop(const Step *steps, int loop, Text *text) {
  int end = steps[loop].operands[0];
  bool innermost = true;
  for (int i = loop + 1; i < end; i++)
    innermost &= steps[i].op != LOOP;
  text_printf(text, "  %s t%d = %d; %s for (i64 t%d = 0; t%d < DIMENSIONS; t%d++) { \\\n",
              type_name(steps[end].type), end, steps[end].operands[2] == MULTIPLY,
              innermost ? "EACH_DIMENSION" : "", loop, loop, loop);
}

// An extreme starts from its first term.
static void print_loop_end(const Step *step, int at, Text *text) {
  Step join = {(Operator)step->operands[2], .operands = {at, step->operands[0]}};
  text_printf(text, "  t%d = ", at);
  if (join.op == MINIMUM || join.op == MAXIMUM)
    text_printf(text, "t%d == 0 ? t%d : ", step->operands[1], step->operands[0]);
  print_operation(&join, text);
  text_printf(text, "; } \\\n");
}

// Whether a step that depends on data takes this one's value.
static bool meets_data(const Expression *expression, int step) {
  for (int i = step + 1; i < expression->length; i++) {
    const Step *user = &expression->steps[i];
    for (int k = 0; user->dependence == ON_DATA && k < step_arity(user); k++)
      if (user->operands[k] == step)
        return true;
  }
  return false;
}

// A drift such as RATE * i / d is the same for every point. So the host works it out for each i,
// as the compiler would if its numbers were not arguments.
static bool print_table(Code *code, const Expression *expression, int at) {
  const Step *steps = expression->steps, *step = &steps[at];
  if (step->dependence != ON_INDEX || step->shapes_code || !meets_data(expression, at))
    return false;
  int loop = at;
  while (steps[loop].op != LOOP || steps[loop].operands[0] < at)
    loop--;
  unsigned count = (unsigned)steps[loop].operands[1];
  // Half of the room is left for single numbers.
  if (code->number_count + count > MOST_NUMBERS / 2)
    return false;
  text_printf(&code->macros, "number<%s>(numbers, %u + t%d)", type_name(step->type),
              code->number_count, loop);
  for (unsigned i = 0; i < count; i++)
    add_number(code, step->type, expression_evaluate_index(expression, loop, at, i));
  return true;
}

static void print_steps(Code *code, const char *name, const Expression *expression) {
  Text *text = &code->macros;
  text_printf(text, "#define %s \\\n", name);
  for (int i = 0; i < expression->length; i++) {
    const Step *step = &expression->steps[i];
    if (step->op == LOOP) {
      print_loop(expression->steps, i, text);
      continue;
    }
    if (step->op == LOOP_END) {
      print_loop_end(step, i, text);
      continue;
    }
    text_printf(text, "  [[maybe_unused]] const %s t%d = ", type_name(step->type), i);
    if (step->op == CONSTANT && step->shapes_code)
      print_literal(step->type, step->constant, text);
    else if (step->op == CONSTANT)
      print_number(code, step->type, step->constant);
    else if (step->op == VARIABLE)
      text_printf(text, "v%d", step->operands[0]);
    else if (code->reads_inputs && step->op == DIVIDE &&
             expression->steps[step->operands[1]].dependence == ON_NOTHING)
      text_printf(text, "divide_by_number(t%d, t%d)", step->operands[0], step->operands[1]);
    else if (!print_table(code, expression, i))
      print_operation(step, text);
    text_printf(text, "; \\\n");
  }
}

void code_define_expression(Code *code, const char *name, const Expression *expression) {
  print_steps(code, name, expression);
  text_printf(&code->macros, "  return t%d\n", expression->length - 1);
}

void code_define_tuple(Code *code, const char *name, const Expression *expression, const int *steps,
                       unsigned count) {
  print_steps(code, name, expression);
  for (unsigned i = 0; i < count; i++)
    text_printf(&code->macros, "%st%d", i ? ", " : "  return tuple_of(", steps[i]);
  text_printf(&code->macros, ")\n");
}
