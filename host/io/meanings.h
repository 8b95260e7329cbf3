// Which columns of a table are text, times or keys: their cells tell, and how the config uses them.
#ifndef GPUPRIM_HOST_IO_MEANINGS_H
#define GPUPRIM_HOST_IO_MEANINGS_H

#include "host/io/input.h"

// For a stream that is just opened. `use` is as in InputNames, and `every` may be NULL.
Status meaning_choose(NamedInputs *all, Input *stream, unsigned use, const Setting *every);
// Before a run: forgets the keys, and takes the texts that its cells are compared with.
Status input_start_dictionaries(Input *input, const Strings *texts);

#endif
