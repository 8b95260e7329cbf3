#include "host/io/libraries/libdeflate.h"

Libdeflate libdeflate;

Status libdeflate_open(const char *file) {
  static Library library = {"libdeflate",
                            "libdeflate-dev",
                            "GPUPRIM_LIBDEFLATE",
                            "libdeflate.so.0",
                            LIBDEFLATE_FUNCTIONS(LIBRARY_SYMBOL),
                            .addresses = &libdeflate};
  return library_open(&library, file);
}
