// Student's t distribution.
#ifndef GPUPRIM_HOST_OPS_INTEGRATE_STUDENT_H
#define GPUPRIM_HOST_OPS_INTEGRATE_STUDENT_H

// The t for which [-t, t] has probability `level`.
double student_bound(double level, unsigned freedom);

#endif
