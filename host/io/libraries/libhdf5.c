#include "host/io/libraries/libhdf5.h"

#include <pthread.h>

Libhdf5 hdf5;
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

Status libhdf5_open(const char *file) {
  static Library library = {
      "hdf5",
      "libhdf5-dev",
      "GPUPRIM_HDF5",
      "libhdf5_serial.so.320 libhdf5_serial.so.310 libhdf5_serial.so.103 libhdf5.so.320 "
      "libhdf5.so.310 libhdf5.so.200 libhdf5.so.103 libhdf5.so",
      "H5Lvisit2|H5Lvisit H5P_CLS_FILE_ACCESS_ID_g H5P_CLS_LINK_ACCESS_ID_g " LIBHDF5_FUNCTIONS(
          LIBRARY_SYMBOL),
      .addresses = &hdf5};
  TRY(library_open(&library, file));
  libhdf5_lock();
  bool has_started = hdf5.H5open() >= 0;
  libhdf5_unlock();
  return has_started ? OK : FAIL(FAILED, "%s: the HDF5 library does not start", file);
}

// The library prints its errors unless each thread tells it not to.
void libhdf5_lock(void) {
  pthread_mutex_lock(&lock);
  hdf5.H5Eset_auto2(H5_DEFAULT, NULL, NULL);
}

void libhdf5_unlock(void) { pthread_mutex_unlock(&lock); }

static int add_cause(unsigned depth, const H5Error *error, void *context) {
  (void)context;
  if (!depth && error->description)
    error_format("%s: %s", error_message(), error->description);
  return 0;
}

Status libhdf5_failure(const char *name) {
  error_format("%s: cut short, damaged, or not readable by this HDF5 library", name);
  hdf5.H5Ewalk2(H5_DEFAULT, H5_INNERMOST_FIRST, add_cause, NULL);
  return INVALID;
}

void libhdf5_release(Hid id) {
  if (id > 0)
    hdf5.H5Idec_ref(id);
}
