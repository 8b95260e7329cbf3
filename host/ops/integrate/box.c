// The box that `lower` and `upper` give.
#include "host/ops/integrate/integrate.h"

#include <stdlib.h>
#include <xxhash.h>

typedef struct {
  size_t count; // it goes on past the room
  double at[MOST_INTEGRAL_DIMENSIONS];
} Ends;

static Status add_end(Ends *ends, const Setting *setting, Number number) {
  if (ends->count < LENGTH(ends->at))
    ends->at[ends->count] = number.real;
  ends->count++;
  return isfinite(number.real)
             ? OK
             : REFUSE(
                   setting,
                   "the ends of a box are finite: for the whole line, try distribution = normal");
}

static Status take_formula(void *context, const Setting *item) {
  Number number;
  TRY(expression_number(item, NULL, 0, &number));
  return add_end(context, item, number);
}

static Status list_ends(const Setting *setting, Ends *ends) {
  Number *numbers;
  size_t count;
  Status status = option_parse_list(setting->text, &numbers, &count);
  if (status == INVALID && setting->text[strspn(setting->text, "0123456789.,; ")])
    return setting_for_each_item(setting, take_formula, ends);
  if (status == INVALID)
    setting_blame(setting);
  for (size_t i = 0; status == OK && i < count; i++)
    status = add_end(ends, setting, numbers[i]);
  free(numbers);
  return status;
}

// `setting` may be NULL.
static Status read_ends(const Setting *setting, double otherwise, unsigned dimensions, Ends *ends) {
  ends->count = !setting;
  *ends->at = otherwise;
  if (setting)
    TRY(list_ends(setting, ends));
  if (ends->count != 1 && ends->count != dimensions)
    return REFUSE(setting, "that is %zu numbers: give one, or one for each of the %u dimensions",
                  ends->count, dimensions);
  for (size_t i = ends->count; i < dimensions; i++)
    ends->at[i] = *ends->at;
  return OK;
}

static double rounded(Type type, double value) {
  return scalar_fit(type, (Scalar){.real = value}).real;
}

Status integral_read_box(Job *job) {
  Integral *integral = job->options;
  Region *box = &integral->box;
  unsigned dimensions = integral->sequence.dimensions;
  const Setting *lower = config_find(job->config, "integrate.lower"),
                *upper = config_find(job->config, "integrate.upper"),
                *either = lower ? lower : upper;
  box->fraction = 1;
  code_define(&job->code, "HAS_BOX", "%d", either != NULL);
  if (!either)
    return OK;
  if (integral->sequence.distribution != UNIFORM_POINTS)
    return REFUSE(either, "only uniform points fill a box: remove this, or `distribution`");
  Ends from, to;
  TRY(read_ends(lower, 0, dimensions, &from));
  TRY(read_ends(upper, 1, dimensions, &to));
  if (!(box->sides = calloc(MAX(dimensions, 1), sizeof *box->sides)))
    return OUT_OF_MEMORY();
  for (unsigned i = 0; i < dimensions; i++) {
    Side *side = &box->sides[i];
    side->lower = rounded(job->type, from.at[i]);
    side->width = rounded(job->type, rounded(job->type, to.at[i]) - side->lower);
    if (!isfinite(side->width))
      return REFUSE(either, "the box does not fit in %s along x[%u]", type_name(job->type), i);
    int own, so_far;
    box->fraction = frexp(box->fraction * frexp(to.at[i] - from.at[i], &own), &so_far);
    box->exponent += own + so_far;
  }
  job->table_bytes += (size_t)2 * dimensions * type_size(job->type);
  job->table_hash = XXH3_64bits(box->sides, dimensions * sizeof *box->sides);
  return OK;
}

void integral_write_table(const Job *job, void *table) {
  const Integral *integral = job->options;
  size_t count = (size_t)2 * integral->sequence.dimensions,
         first = job->table_bytes / type_size(job->type) - count;
  sequence_write_table(&integral->sequence, table);
  for (size_t i = 0; integral->box.sides && i < count; i++) {
    Side side = integral->box.sides[i / 2];
    set_bits_at(job->type, table, first + i,
                real_to_bits(job->type, i % 2 ? side.width : side.lower));
  }
}
