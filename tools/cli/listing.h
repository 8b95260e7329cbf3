// --list: the tensors or columns of the inputs, with their types and shapes.
#ifndef GPUPRIM_TOOLS_CLI_LISTING_H
#define GPUPRIM_TOOLS_CLI_LISTING_H

#include "tools/cli/cli.h"

// The config may be left out. Of one that is given, only [input] counts.
gpuprim_status list_inputs(Command *command);

#endif
