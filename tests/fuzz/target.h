// What the libFuzzer targets share. Each works in the current folder.
#ifndef GPUPRIM_TESTS_FUZZ_TARGET_H
#define GPUPRIM_TESTS_FUZZ_TARGET_H

#include "host/gpuprim.h"
#include "runtime/text.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

#define INSIST(condition) ((condition) ? (void)0 : give_up(#condition))
_Noreturn void give_up(const char *condition);
// True for OK. Anything else must be a refusal with a message.
bool accepted(Status status);
void put_file(const char *path, const void *bytes, size_t size);
// Reads the bytes as a file of this format. If all is well, each part must be as long as it says,
// and its second half must read alike by itself, as it does for a rank.
void read_as(const char *format, const char *column, const uint8_t *bytes, size_t size);
void read_file_as(const char *path, const char *format, const char *column, const uint8_t *bytes,
                  size_t size);

#endif
