// The keys of [input] that the input does not read: they go into its warnings.
#ifndef GPUPRIM_HOST_IO_INPUT_KEYS_H
#define GPUPRIM_HOST_IO_INPUT_KEYS_H

#include "host/io/input.h"

// `formats` has a bit for that of each file.
void input_check_keys_for_files(Input *input, const Config *config, unsigned formats);
// An error if a key suggests that a file was meant.
Status input_check_keys_for_generator(Input *input, const Config *config);

#endif
