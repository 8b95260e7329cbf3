// What the kernels search. That is not always what the config gave: the edges of log(x) are moved
// back to x, so that no kernel need take a logarithm.
//
// On the device, each dimension has its own table if its edges are listed, then that of the moved
// edges, then the guide to the last of these. Those of edge_parts.c come last.
#include "host/ops/histogram/histogram.h"

#include <stdlib.h>

enum { MOST_MOVED_BINS = 4096 }; // each takes the host 31 logarithms

// The bits of the least f32 from `low` on whose logarithm is above the edge, or may be on it.
static uint32_t first_past(double (*logarithm)(double), uint32_t low, double edge, bool may_be_on) {
  for (uint32_t high = (uint32_t)real_to_bits(F32, INFINITY) + 1; low < high;) {
    uint32_t middle = low + (high - low) / 2;
    float value = (float)logarithm(real_from_bits(F32, middle));
    if (value > edge || (may_be_on && value == edge))
      high = middle;
    else
      low = middle + 1;
  }
  return low;
}

static Status move_edges(Dimension *dimension, double (*logarithm)(double)) {
  unsigned bins = dimension->binning->bins;
  Searched *searched = &dimension->searched;
  Number *edges = calloc(bins + 1, sizeof *edges);
  if (!edges)
    return OUT_OF_MEMORY();
  uint32_t bits = 0;
  for (unsigned i = 0; i < bins; i++) {
    double edge = histogram_edge(dimension->binning, dimension->rule, i).real;
    edges[i].real = real_from_bits(F32, bits = first_past(logarithm, bits, edge, true));
  }
  edges[bins].real = real_from_bits(F32, first_past(logarithm, 0, dimension->rule->top, false) - 1);
  searched->binning = (Binning){bins, BY_TABLE, F32_SAMPLES, {F64_DIGITS, F32_DIGITS}, false};
  searched->rule = (Rule){0};
  Dimension moved = {&searched->binning, .rule = &searched->rule};
  Status status = histogram_set_edges(&moved, edges);
  // For ops/product_bins.cuh, which takes logarithms to the base 2.
  searched->rule.start = dimension->rule->start / logarithm(2);
  searched->rule.per_step = dimension->rule->per_step * logarithm(2);
  searched->moved_bytes = status == OK ? moved.table_bytes : 0;
  free(edges);
  return status;
}

// A list from linspace has the edges of a range, among which a sample is found without a table.
static void note_if_even(Searched *searched) {
  const Binning *binning = &searched->binning;
  Rule *listed = &searched->rule;
  double low = histogram_edge(binning, listed, 0).real,
         high = histogram_edge(binning, listed, binning->bins).real;
  if (listed->is_whole || !(low < high && isfinite(low) && isfinite(high)))
    return;
  Rule even = rule_with(low, high, *binning, binning->rounding);
  even.is_even_list = !even.reach && even.top == listed->top;
  for (unsigned i = 0; even.is_even_list && i < binning->bins; i++)
    even.is_even_list = sample_below(-rule_edge(&even, i, binning->bins), binning->samples) ==
                        sample_below(-histogram_edge(binning, listed, i).real, binning->samples);
  even.table = listed->table;
  even.guide = listed->guide;
  *listed = even.is_even_list ? even : *listed;
}

Status histogram_plan_search(Histogram *histogram, unsigned number) {
  Dimension *dimension = &histogram->dimensions[number];
  Searched *searched = &dimension->searched;
  Loader *loader = &histogram->loader;
  const Step *step = &loader->map.steps[loader->steps[number]];
  *searched = (Searched){*dimension->binning, .rule = *dimension->rule};
  if ((step->op == LOG || step->op == LOG2 || step->op == LOG10) && step->type == F32 &&
      searched->binning.method != BY_EXTENT && searched->binning.bins <= MOST_MOVED_BINS) {
    TRY(move_edges(dimension, operators[step->op].function));
    loader->kernels_skip_last[number] = true;
  }
  if (searched->binning.method != BY_TABLE)
    return OK;
  // Where the kernel has a value of 32 bits, it rounds that without subtracting.
  bool is_long = step->op != VARIABLE || type_size(loader->element) == 8;
  searched->rule.guide =
      guide_plan(&searched->binning, &searched->rule, is_long && step->type != F32);
  if (!searched->moved_bytes)
    note_if_even(searched);
  return OK;
}

size_t histogram_guide_bytes(const Dimension *dimension) {
  const Guide *guide = &dimension->searched.rule.guide;
  return guide->last ? guide_bytes(guide, dimension->binning->bins) : 0;
}

size_t histogram_table_bytes(const Dimension *dimension) {
  return dimension->table_bytes + dimension->searched.moved_bytes +
         histogram_guide_bytes(dimension);
}

void histogram_write_table(const Job *job, void *table) {
  const Histogram *histogram = job->options;
  for (const Dimension *each = histogram->dimensions;
       each < histogram->dimensions + histogram->binnings.rank; each++) {
    const Searched *searched = &each->searched;
    if (each->table_bytes)
      table = mempcpy(table, each->rule->table, each->table_bytes);
    if (searched->moved_bytes)
      table = mempcpy(table, searched->rule.table, searched->moved_bytes);
    if (histogram_guide_bytes(each))
      guide_write(&searched->binning, &searched->rule, table);
    table = (char *)table + histogram_guide_bytes(each);
  }
  edge_parts_write_table(job, table);
}

static Rules rules_on_device(const Job *job, const Launcher *launcher, bool are_searched) {
  const Histogram *histogram = job->options;
  Rules rules = histogram->rules;
  const char *table = launcher->table;
  for (unsigned i = 0; table && i < histogram->binnings.rank; i++) {
    const Dimension *dimension = &histogram->dimensions[i];
    const Searched *searched = &dimension->searched;
    if (are_searched)
      rules.of[i] = searched->rule;
    rules.of[i].table =
        table + (are_searched && searched->moved_bytes ? dimension->table_bytes : 0);
    rules.of[i].guide.edges =
        (const void *)(table + dimension->table_bytes + searched->moved_bytes);
    table += histogram_table_bytes(dimension);
  }
  return rules;
}

Rules histogram_rules_to_search(const Job *job, const Launcher *launcher) {
  return rules_on_device(job, launcher, true);
}

Rules histogram_rules_to_report(const Job *job, const Launcher *launcher) {
  return rules_on_device(job, launcher, false);
}
