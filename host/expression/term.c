#include "host/expression/term.h"
#include "kernels/common/outputs.h"

#include <math.h>

// Larger integer constants become reals, which keeps their arithmetic inside 128 bits.
#define LARGEST_WHOLE 0x1p100

enum { LARGEST_POWER_BY_SQUARING = 64, LARGEST_HALF_POWER = 8 };

Term term_of_number(Number number, bool as_real) {
  if (as_real || !number.is_whole || fabs(number.real) >= LARGEST_WHOLE)
    return (Term){true, F64, .value.real = number.real, .origin = bits_of_f64(number.real)};
  return (Term){true, I64, .value.whole = number.whole, .origin = (uint64_t)number.whole};
}

static bool is_same_step(const Step *a, const Step *b) {
  return a->op == b->op && a->type == b->type && a->shapes_code == b->shapes_code &&
         a->origin == b->origin && memcmp(a->operands, b->operands, sizeof a->operands) == 0 &&
         lane_of_scalar(a->type, a->constant).bits == lane_of_scalar(b->type, b->constant).bits;
}

static Status add_step(Builder *builder, Step step, Term *term) {
  Expression *expression = builder->expression;
  bool shares = step.op == CONSTANT ? builder->shares_numbers : builder->shares_steps;
  for (int i = 0; shares && i < expression->length; i++)
    if (is_same_step(&expression->steps[i], &step)) {
      *term = (Term){.type = step.type, .step = i};
      return OK;
    }
  if (expression->length == MOST_STEPS)
    return FAIL(INVALID, "too long: the limit is %d operators and numbers", MOST_STEPS);
  step.dependence = step.op == CONSTANT ? ON_NOTHING
                    : step.op == LOOP   ? ON_INDEX
                    : step.op < CONVERT ? ON_DATA
                                        : ON_NOTHING;
  for (int i = 0; i < operators[step.op].arity; i++)
    step.dependence = MAX(step.dependence, expression->steps[step.operands[i]].dependence);
  *term = (Term){.type = step.type, .step = expression->length};
  expression->steps[expression->length++] = step;
  return OK;
}

Status term_of_variable(Builder *builder, int number, Type type, Term *term) {
  return add_step(builder, (Step){VARIABLE, type, .operands = {number}}, term);
}

static double real_of(Term constant) {
  return scalar_convert(constant.type, F64, constant.value).real;
}

// The type a term has among variables.
static Type own_type(const Builder *builder, Term term) {
  if (!term.is_constant)
    return term.type;
  if (term.type == F64 || term.value.whole < INT64_MIN || term.value.whole > UINT64_MAX)
    return builder->real;
  return term.value.whole > INT64_MAX ? U64 : I64;
}

static Status make_step_of(Builder *builder, Term *term, Type type) {
  if (term->is_constant)
    return add_step(builder,
                    (Step){CONSTANT, type, .shapes_code = term->shapes_code,
                           .constant = scalar_convert(term->type, type, term->value), term->origin},
                    term);
  return term->type == type
             ? OK
             : add_step(builder, (Step){CONVERT, type, .operands = {term->step}}, term);
}

static Status needs_integers(Operator op) {
  return FAIL(INVALID, "%s needs integers of up to 64 bits%s", operators[op].name,
              op == BIT_AND || op == BIT_OR ? ": to join comparisons, use && or ||" : "");
}

static Status fold(Operator op, const Term *operands, Term *result) {
  const OperatorInfo *info = &operators[op];
  if (op == CHOOSE) {
    *result = operands[scalar_is_true(operands->type, operands->value) ? 1 : 2];
    return OK;
  }
  bool real = info->typing == REAL_TO_SAME || info->typing == REAL_TO_TRUTH;
  Scalar values[3] = {0}, reals[3] = {0};
  for (int i = 0; i < info->arity; i++) {
    real |= operands[i].type == F64;
    values[i] = operands[i].value;
    reals[i].real = real_of(operands[i]);
  }
  if (real && info->typing == WHOLE_TO_SAME)
    return needs_integers(op);
  Type type = real ? F64 : I64, types[] = {type, type};
  Term folded = {true, info->typing >= REAL_TO_TRUTH ? I64 : type,
                 .value = operator_apply(op, type, types, real ? reals : values)};
  double size = op == SHIFT_LEFT    ? reals[0].real * exp2(reals[1].real)
                : op == WHOLE_POWER ? pow(reals[0].real, reals[1].real)
                : op == MULTIPLY    ? reals[0].real * reals[1].real
                                    : real_of(folded);
  *result = !real && fabs(size) >= LARGEST_WHOLE ? (Term){true, F64, .value.real = size} : folded;
  return OK;
}

// Integers and small whole exponents need no pow(), and so give the same bits everywhere.
static Operator choose_power(const Builder *builder, Term base, Term exponent) {
  double constant = exponent.is_constant ? real_of(exponent) : NAN;
  bool has_real =
      base.is_constant && exponent.is_constant
          ? type_is_real(base.type) || type_is_real(exponent.type)
          : type_is_real(own_type(builder, base)) || type_is_real(own_type(builder, exponent));
  if (!has_real && !(constant < 0))
    return WHOLE_POWER;
  if (base.is_constant)
    return POWER;
  if (constant == floor(constant) && fabs(constant) <= LARGEST_POWER_BY_SQUARING)
    return WHOLE_POWER;
  if (constant - floor(constant) == 0.5 && fabs(constant) < LARGEST_HALF_POWER)
    return constant == 0.5 ? SQRT : HALF_POWER;
  return POWER;
}

// The one type of operands[first] to operands[count - 1]. As in NumPy, a constant takes the
// precision of the reals that it meets.
static Type common_type(const Builder *builder, const Term *operands, int first, int count) {
  bool any_real = false, any_unsigned = false, any_variable = false, any_wide = false;
  for (int i = first; i < count; i++) {
    Type type = own_type(builder, operands[i]);
    any_real |= type_is_real(type);
    any_unsigned |= type == U64;
    any_variable |= !operands[i].is_constant;
    any_wide |= !operands[i].is_constant && (type_is_real(type) ? type : builder->real) == F64;
  }
  if (!any_real)
    return any_unsigned ? U64 : I64;
  return !any_variable ? builder->real : any_wide ? F64 : F32;
}

static bool is_negative_constant(Term term) { return term.is_constant && real_of(term) < 0; }

// Sums, products and bits come out right if a negative constant wraps; these would not.
static bool needs_true_values(Operator op) {
  return op == CHOOSE || op == MINIMUM || op == MAXIMUM || op == REMAINDER;
}

// A known exponent unrolls, and a known integer divisor becomes a product.
static bool is_shaped_by_operand(Operator op, Type type) {
  return op == WHOLE_POWER || op == HALF_POWER || op == SHIFT_LEFT || op == SHIFT_RIGHT ||
         (op == REMAINDER && !type_is_real(type));
}

static Status emit(Builder *builder, Operator op, const Term *operands, Term *result) {
  const OperatorInfo *info = &operators[op];
  int first = op == CHOOSE;
  Type common = common_type(builder, operands, first, info->arity);
  if (!type_is_real(common) && (info->typing == REAL_TO_SAME || info->typing == REAL_TO_TRUTH ||
                                (op == WHOLE_POWER && is_negative_constant(operands[1]))))
    common = builder->real;
  if (info->typing == WHOLE_TO_SAME && type_is_real(common))
    return needs_integers(op);
  bool as_they_are =
      info->typing == ANY_TO_TRUTH || (info->typing == COMPARE_TO_TRUTH && !type_is_real(common));

  Step step = {op, info->typing >= REAL_TO_TRUTH ? I64 : common, .operands = {0}};
  for (int i = 0; i < info->arity; i++) {
    Term operand = operands[i];
    operand.shapes_code |= i == 1 && is_shaped_by_operand(op, common);
    if (common == U64 && i >= first && needs_true_values(op) && is_negative_constant(operand))
      return FAIL(INVALID,
                  "a negative number cannot stand for a u64 here: write it as a real, like -1.0");
    TRY(make_step_of(builder, &operand,
                     as_they_are || i < first ? own_type(builder, operand) : common));
    step.operands[i] = operand.step;
  }
  return add_step(builder, step, result);
}

// An integer variable is on one side of a constant beyond 64 bits, whatever its value.
static bool is_out_of_reach(const Builder *builder, Term constant, Term other) {
  return constant.type == I64 && type_is_real(own_type(builder, constant)) &&
         !type_is_real(other.type);
}

// An integer is above 3.5 if it is above 3. So such a threshold needs no conversion of each
// element, and the same kernel serves whole thresholds and fractions.
static Term whole_threshold(const Builder *builder, Operator op, const Term *operands, int side) {
  Term term = operands[side];
  if (!term.is_constant || term.type != F64 || builder->real != F64 ||
      type_is_real(operands[!side].type) || !(fabs(term.value.real) < 0x1p53))
    return term;
  bool rounds_up = (op == LESS || op == AT_LEAST) == (side == 1);
  double whole = rounds_up ? ceil(term.value.real) : floor(term.value.real);
  return (op == EQUAL || op == UNEQUAL) && whole != term.value.real
             ? term
             : (Term){true, I64, .value.whole = (Wide)whole, .origin = term.origin};
}

Status term_apply(Builder *builder, Operator op, const Term *operands, Term *result) {
  if (op == POWER)
    op = choose_power(builder, operands[0], operands[1]);
  if (op == TO_F32 || op == TO_F64) {
    *result = *operands;
    return make_step_of(builder, result, op == TO_F32 ? F32 : F64);
  }
  if ((op == FLOOR || op == CEIL || op == ROUND) && !type_is_real(operands->type)) {
    *result = *operands;
    return OK;
  }
  bool constant = true;
  uint64_t origin = op;
  for (int i = 0; i < operators[op].arity; i++) {
    constant &= operands[i].is_constant;
    origin = (origin ^ operands[i].origin) * 0x9e3779b97f4a7c15 + 1;
  }
  if (constant) {
    TRY(fold(op, operands, result));
    result->origin = origin;
    return OK;
  }
  if (operators[op].typing != COMPARE_TO_TRUTH)
    return emit(builder, op, operands, result);
  for (int i = 0; i < 2; i++)
    if (is_out_of_reach(builder, operands[i], operands[!i])) {
      Term stand_ins[] = {operands[0], operands[1]};
      stand_ins[!i] = (Term){true, I64, .value.whole = 0};
      return fold(op, stand_ins, result);
    }
  return emit(builder, op,
              (Term[]){whole_threshold(builder, op, operands, 0),
                       whole_threshold(builder, op, operands, 1)},
              result);
}

Status term_settle(Builder *builder, Term *term) {
  return make_step_of(builder, term, own_type(builder, *term));
}

Status term_finish(Builder *builder, Term term) {
  if (!term.is_constant)
    builder->expression->length = term.step + 1;
  return term_settle(builder, &term);
}

Status term_begin_loop(Builder *builder, unsigned count, Term *i) {
  return add_step(builder, (Step){LOOP, I64, .operands = {0, (int)count}}, i);
}

// A loop takes no step from outside itself.
static bool is_same_loop(const Step *steps, int early, int late) {
  int apart = late - early;
  bool is_same = steps[early].operands[0] + apart == steps[late].operands[0];
  for (int at = early; is_same && at <= steps[early].operands[0]; at++) {
    Step moved = steps[at];
    int links = moved.op == LOOP ? 1 : moved.op == LOOP_END ? 2 : step_arity(&moved);
    for (int k = 0; k < links; k++)
      moved.operands[k] += apart;
    is_same = is_same_step(&moved, &steps[at + apart]);
  }
  return is_same;
}

// A price and its sensitivities mostly walk the same path. A loop inside another is never shared:
// it lies in one that has not ended.
static void share_loop(Expression *expression, int loop, Term *term) {
  const Step *steps = expression->steps;
  int same = -1;
  for (int at = 0; at < loop; at++) {
    if (steps[at].op != LOOP)
      continue;
    if (!steps[at].operands[0])
      return;
    same = is_same_loop(steps, at, loop) ? at : same;
    at = steps[at].operands[0];
  }
  if (same >= 0) {
    expression->length = loop;
    term->step = steps[same].operands[0];
  }
}

Status term_end_loop(Builder *builder, Operator op, Term i, Term *term) {
  TRY(term_settle(builder, term));
  TRY(add_step(builder, (Step){LOOP_END, term->type, .operands = {term->step, i.step, op}}, term));
  builder->expression->steps[i.step].operands[0] = term->step;
  share_loop(builder->expression, i.step, term);
  return OK;
}

// A guard of an outer loop speaks of another i.
static bool is_used(const Builder *builder, const Guard *guard, int loop, unsigned i) {
  for (; guard; guard = guard->outer) {
    Term condition = guard->condition;
    if (condition.is_constant
            ? scalar_is_true(condition.type, condition.value) != guard->truth
            : guard->loop == loop && !expression_can_be(builder->expression, MAX(loop, 0),
                                                        condition.step, i, guard->truth))
      return false;
  }
  return true;
}

// Both sides of a choice are worked out, so an index that is not used must be safe too.
static Status keep_inside(Builder *builder, unsigned dimensions, Term *index) {
  Term zero = term_of_number((Number){.is_whole = true}, false),
       end = term_of_number((Number){true, dimensions, dimensions}, false), holds[2];
  TRY(term_apply(builder, AT_LEAST, (Term[]){*index, zero}, &holds[0]));
  TRY(term_apply(builder, LESS, (Term[]){*index, end}, &holds[1]));
  TRY(term_apply(builder, AND, holds, holds));
  return term_apply(builder, CHOOSE, (Term[]){*holds, *index, zero}, index);
}

Status term_coordinate(Builder *builder, unsigned dimensions, int first, int loop,
                       const Guard *guard, Term *term) {
  TRY(term_settle(builder, term));
  Expression *index = builder->expression;
  if (index->steps[term->step].dependence == ON_DATA)
    return FAIL(INVALID, "an index may depend only on i and numbers, so that it can be checked");
  bool can_be_outside = false;
  for (unsigned i = 0; i < (loop < 0 ? 1 : dimensions); i++) {
    double at =
        scalar_convert(term->type, F64, expression_evaluate_index(index, first, term->step, i))
            .real;
    if (at >= 0 && at < dimensions && at == floor(at))
      continue;
    can_be_outside = true;
    if (is_used(builder, guard, loop, i))
      return FAIL(INVALID,
                  "the index can be %g, but x has 0 to %u: keep it inside, as in x[min(i + 1, d - "
                  "1)] or i > 0 ? x[i - 1] : 0",
                  at, dimensions - 1);
  }
  if (can_be_outside)
    TRY(keep_inside(builder, dimensions, term));
  for (int i = first; i < index->length; i++)
    index->steps[i].shapes_code = true;
  return add_step(builder, (Step){COORDINATE, builder->real, .operands = {term->step}}, term);
}
