// Where a plot's ticks stand, and what they say.
#ifndef GPUPRIM_HOST_IO_OUTPUT_AXIS_H
#define GPUPRIM_HOST_IO_OUTPUT_AXIS_H

#include "host/base/number.h"

enum { MOST_TICKS = 12 };

typedef struct {
  struct {
    double at; // from 0 to 1
    Numeral label;
  } ticks[MOST_TICKS];
  unsigned tick_count;
  bool is_uneven; // the bins, which are drawn equally wide, are not
  bool is_log;
  double top; // the count at 1
} Axis;

Axis axis_of_edges(const gpuprim_field *field);
// From `low` to `high`, which are finite and apart. Its ticks are `least_step` apart or more.
Axis axis_of_span(double low, double high, double least_step);
Axis axis_of_counts(uint64_t greatest, bool is_log);
// From 0 to 1. On a log axis a count of 1 stands above 0, so that it shows.
double axis_place(const Axis *axis, double count);

#endif
