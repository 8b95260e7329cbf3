#include "host/io/libraries/libtiff.h"

Libtiff libtiff;

Status libtiff_open(const char *file) {
  static Library library = {"libtiff",
                            "libtiff-dev",
                            "GPUPRIM_LIBTIFF",
                            "libtiff.so.6",
                            LIBTIFF_FUNCTIONS(LIBRARY_SYMBOL),
                            .addresses = &libtiff};
  return library_open(&library, file);
}
