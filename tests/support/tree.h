// A copy of the source to build in, as a user would.
#ifndef GPUPRIM_TESTS_SUPPORT_TREE_H
#define GPUPRIM_TESTS_SUPPORT_TREE_H

#include "tests/support/shell.h"

#define MAKE "MAKEFLAGS= make -s -j$(nproc) CFLAGS=-O0 "

// Unpacks `make dist` into the folder `source`.
void unpack_source(void);

#endif
