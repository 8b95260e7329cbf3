// SASS, by way of the CUDA toolkit's disassemblers.
#ifndef GPUPRIM_TOOLS_CLI_DISASSEMBLE_H
#define GPUPRIM_TOOLS_CLI_DISASSEMBLE_H

#include "tools/cli/cli.h"

gpuprim_status disassemble(FILE *out, const gpuprim_kernel_info *kernel);

#endif
