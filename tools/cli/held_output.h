// Standard output, held back until the program is known to succeed.
#ifndef GPUPRIM_TOOLS_CLI_HELD_OUTPUT_H
#define GPUPRIM_TOOLS_CLI_HELD_OUTPUT_H

#include <stdbool.h>
#include <stdio.h>

// Bytes of what has been printed.
typedef struct {
  long begin, end;
} Passage;

typedef struct {
  FILE *text, *repeats; // the latter says where which passage comes again
  char *text_bytes, *repeat_bytes;
  size_t text_size, repeat_size;
} HeldOutput;

// False if memory ran out. Close it even then.
bool held_open(HeldOutput *held);
// Prints it again, without holding it twice: most of each JSON line of --each is alike.
void held_repeat(HeldOutput *held, Passage passage);
// Passes it all on, unless `to` is NULL. False, with errno set, if any was lost.
bool held_close(HeldOutput *held, FILE *to);

#endif
