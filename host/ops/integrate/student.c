#include "host/ops/integrate/student.h"

#include <math.h>

// With t = sqrt(freedom) tan(angle), the density is a power of the cosine, whose integral has a
// finite series.
static double probability_within(double angle, unsigned freedom) {
  double term = freedom % 2 ? cos(angle) : 1, sum = 0;
  for (unsigned k = freedom % 2 + 2; k <= freedom; k += 2) {
    sum += term;
    term *= cos(angle) * cos(angle) * (k - 1) / k;
  }
  return freedom % 2 ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

double student_bound(double level, unsigned freedom) {
  double low = 0, high = M_PI_2;
  for (int halving = 0; halving < 60; halving++) {
    double middle = (low + high) / 2;
    *(probability_within(middle, freedom) < level ? &low : &high) = middle;
  }
  return sqrt(freedom) * tan(low);
}
