#include "host/io/libraries/libzip.h"

#include <errno.h>
#include <string.h>

Libzip libzip;

Status libzip_open(const char *file) {
  static Library library = {"libzip",
                            "libzip-dev",
                            "GPUPRIM_LIBZIP",
                            "libzip.so.5 libzip.so.4",
                            LIBZIP_FUNCTIONS(LIBRARY_SYMBOL),
                            .addresses = &libzip};
  return library_open(&library, file);
}

Zip *libzip_open_archive(ZipCallback *callback, void *context, int flags, ZipError *error) {
  ZipSource *source = libzip.zip_source_function_create(callback, context, error);
  Zip *archive = source ? libzip.zip_open_from_source(source, flags, error) : NULL;
  if (!archive)
    libzip.zip_source_free(source);
  return archive;
}

int64_t libzip_report(void *data, int code) {
  const int codes[] = {code, EIO};
  memcpy(data, codes, sizeof codes);
  return sizeof codes;
}
