#include "tests/support/tree.h"

// What was fetched is copied along, to spare the network.
void unpack_source(void) {
  succeed(MAKE "-C \"$ROOT\" dist BUILD=\"$PWD\" && tar xzf gpuprim-" GPUPRIM_VERSION ".tar.gz && "
               "mv gpuprim-" GPUPRIM_VERSION
               " source && mkdir source/build && cp -Rp \"$ROOT/build/deps\" source/build");
}
