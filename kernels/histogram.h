// The histogram's state: a 64-bit counter for each bin, then these. Both C and CUDA read this.
#ifndef GPUPRIM_KERNELS_HISTOGRAM_H
#define GPUPRIM_KERNELS_HISTOGRAM_H

enum { SLOT_ABOVE, SLOT_BELOW, SLOT_NAN, EXTRA_SLOTS };

#endif
