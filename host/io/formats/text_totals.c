#include "host/io/formats/text_totals.h"

#include <inttypes.h>
#include <math.h>

#define SHOWN_PRECISION 1e-6 // a spreadsheet saves a total as it shows it
enum { LEAST_TERMS = 3 };    // of a sum under any other name: 10, 20, 30 is no total

static bool is_sum_of(const Subtotal *rows, double value, double precision) {
  return isfinite(rows->magnitude) && fabs(value - rows->sum) <= precision * rows->magnitude;
}

// Whether any column's value is the sum of at least so many above it.
static bool any_is_sum(const Totals *totals, const Subtotal *above, const CellValue *values,
                       uint64_t terms, double precision) {
  bool any = false;
  for (unsigned i = 0; i < totals->width; i++)
    any |= above[i].terms >= terms && is_sum_of(&above[i], values[i].real, precision);
  return any;
}

static bool are_missing(const Totals *totals, const CellValue *values) {
  bool all = true;
  for (unsigned i = 0; i < totals->width; i++)
    all &= isnan(values[i].real) != 0;
  return all;
}

static Status put(Totals *totals, const CellValue *values, uint64_t line) {
  uint64_t bits[MOST_INPUTS];
  for (unsigned i = 0; i < totals->width; i++) {
    if (values[i].is_lacking)
      return FAIL(INVALID, "%s:%" PRIu64 ": this row has no time, and is not the sum of others",
                  totals->name, line);
    subtotal_add(&totals->all[i], values[i].real);
    subtotal_add(&totals->part[i], values[i].real);
    bits[i] = text_bits(totals->types[i], &values[i]);
  }
  if (totals->keys)
    dictionary_use(totals->keys->dictionary, (uint64_t)values[totals->key_column].whole);
  LineSearch *search = totals->search;
  while (search && search->found < search->count && search->rows[search->found] == search->passed)
    search->lines[search->found++] = line;
  if (search)
    search->passed++;
  return sink_put(totals->sink, bits, totals->width * sizeof *bits);
}

static Status put_missing(Totals *totals) {
  size_t bytes = totals->width * sizeof(CellValue);
  TRY(text_check(&totals->missing));
  for (size_t at = 0; at < totals->missing.size; at += sizeof(uint64_t) + bytes) {
    CellValue values[MOST_INPUTS];
    uint64_t line;
    memcpy(&line, totals->missing.data + at, sizeof line);
    memcpy(values, totals->missing.data + at + sizeof line, bytes);
    TRY(put(totals, values, line));
  }
  totals->missing.size = 0;
  return OK;
}

static void warn_of_data(Totals *totals, uint64_t line, Excerpt label) {
  if (!totals->has_warned_of_data)
    warn(totals->warnings,
         "%s:%" PRIu64 ": the row '%s' may sum up others, but is read as data: input.totals = keep "
         "or skip settles it",
         totals->name, line, label.text);
  totals->has_warned_of_data = true;
}

// Another number has come, so what was held back is data.
static Status release(Totals *totals) {
  TRY(text_check(&totals->fault));
  if (totals->fault.size)
    return FAIL(INVALID, "%s", totals->fault.data);
  if (totals->held.line) {
    totals->is_category[LABEL_TOTAL] = true;
    warn_of_data(totals, totals->held.line, totals->held.label);
    TRY(put(totals, totals->held.values, totals->held.line));
  }
  TRY(put_missing(totals));
  totals->is_after_label = false;
  totals->held.line = totals->footer_line = 0;
  return OK;
}

static void leave_out(Totals *totals, const Row *row) {
  if (totals->rule == TOTALS_AUTO && !totals->has_warned_of_sum)
    warn(totals->warnings,
         "%s:%" PRIu64 ": the row '%s' is the sum of rows above it, and is left out: input.totals "
         "= keep or skip settles it",
         totals->name, row->line, cell_excerpt(label_cell(row)).text);
  totals->has_warned_of_sum = totals->is_after_label = true;
  memset(totals->part, 0, sizeof totals->part);
  totals->sum_line = 0;
}

static void note_if_sum(Totals *totals, const CellValue *values, uint64_t line, bool is_unnamed) {
  totals->sum_line =
      any_is_sum(totals, totals->all, values, is_unnamed ? 2 : LEAST_TERMS, 1e-12) ? line : 0;
}

static void merge(Subtotal *rows, Subtotal more) {
  *rows =
      (Subtotal){rows->sum + more.sum, rows->magnitude + more.magnitude, rows->terms + more.terms};
}

Status totals_take_unlabelled(Totals *totals, Unlabelled rows) {
  unsigned width = totals->width;
  if (totals->rule != TOTALS_KEEP && rows.last_line) {
    CellValue last[MOST_INPUTS] = {0};
    for (unsigned i = 0; i < width; i++) {
      last[i].real = text_real(totals->types[i], rows.values[rows.last * width + i]);
      merge(&totals->all[i], rows.before_last[i]);
      merge(&totals->part[i], rows.before_last[i]);
    }
    note_if_sum(totals, last, rows.last_line, rows.last_is_unnamed);
    for (unsigned i = 0; i < width; i++) {
      subtotal_add(&totals->all[i], last[i].real);
      subtotal_add(&totals->part[i], last[i].real);
    }
  }
  if (totals->search)
    totals->search->passed += rows.count;
  return sink_put(totals->sink, rows.values, rows.count * width * sizeof *rows.values);
}

Status totals_take(Totals *totals, const Row *row, const CellValue *values) {
  if (totals->rule == TOTALS_KEEP)
    return put(totals, values, row->line);
  if (totals->is_after_label && are_missing(totals, values)) {
    totals->footer_line = totals->footer_line ? totals->footer_line : row->line;
    text_append(&totals->missing, &row->line, sizeof row->line);
    text_append(&totals->missing, values, totals->width * sizeof *values);
    return OK;
  }
  if (totals->is_after_label)
    TRY(release(totals));
  Label label = label_of(row);
  label = totals->is_category[label] ? LABEL_NONE : label;
  // A few keys or counts add up to the next by chance, so among several columns it takes more.
  uint64_t terms = totals->width > 1 && label < LABEL_LIKELY ? LEAST_TERMS : 1;
  bool is_sum = label && (any_is_sum(totals, totals->all, values, terms, SHOWN_PRECISION) ||
                          any_is_sum(totals, totals->part, values, terms, SHOWN_PRECISION));
  if (label && (is_sum || (totals->rule == TOTALS_SKIP && label >= LABEL_LIKELY))) {
    leave_out(totals, row);
    return OK;
  }
  if (label == LABEL_TOTAL) {
    totals->is_after_label = true;
    totals->held.line = row->line;
    memcpy(totals->held.values, values, totals->width * sizeof *values);
    totals->held.label = cell_excerpt(label_cell(row));
    return OK;
  }
  totals->is_category[label] = true;
  if (label == LABEL_LIKELY)
    warn_of_data(totals, row->line, cell_excerpt(label_cell(row)));
  if (!are_missing(totals, values))
    note_if_sum(totals, values, row->line, !*text_string(&row->cells));
  return put(totals, values, row->line);
}

Status totals_take_fault(Totals *totals, const Row *row) {
  if (!totals->is_after_label)
    return INVALID;
  totals->footer_line = totals->footer_line ? totals->footer_line : row->line;
  if (!totals->fault.size)
    text_printf(&totals->fault, "%s", error_message());
  return OK;
}

Status totals_finish(Totals *totals, Status so_far) {
  text_free(&totals->fault);
  text_free(&totals->missing);
  TRY(so_far);
  const CellValue *held = totals->held.values;
  bool is_sum = any_is_sum(totals, totals->all, held, 0, SHOWN_PRECISION);
  for (unsigned i = 0; i < totals->width; i++)
    is_sum |= held[i].real == totals->all[i].sum;
  if (totals->held.line && !are_missing(totals, held) && !is_sum)
    return FAIL(INVALID,
                "%s:%" PRIu64 ": the last row is labelled as a total, but is not the column's sum: "
                "set input.totals to skip, or to keep if it is data",
                totals->name, totals->held.line);
  if (totals->footer_line && totals->rule == TOTALS_AUTO)
    warn(totals->warnings, "%s:%" PRIu64 ": the lines from here on are taken for a footer",
         totals->name, totals->footer_line);
  if (totals->sum_line)
    warn(totals->warnings,
         "%s:%" PRIu64 ": the last number is the sum of those above it, but is read as data: if it "
         "is a total, remove it; if not, set input.totals = keep",
         totals->name, totals->sum_line);
  return OK;
}
