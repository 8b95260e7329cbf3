// Lets a caller end long work early, as on Ctrl-C.
#ifndef GPUPRIM_HOST_BASE_INTERRUPT_H
#define GPUPRIM_HOST_BASE_INTERRUPT_H

#include "runtime/error.h"

typedef struct Interrupt Interrupt;

// As gpuprim_interrupt_when.
void interrupt_when(int (*is_wanted)(void *context), void *context);
// INTERRUPTED if the caller wants the work to end. It is cheap enough for every few microseconds of
// work.
Status interrupt_check(void);

// This thread's, for threads that work for it to follow. NULL if it has none.
Interrupt *interrupt_current(void);
void interrupt_follow(Interrupt *interrupt);

#endif
