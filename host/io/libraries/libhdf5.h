// What we call of HDF5, 1.10 or later.
#ifndef GPUPRIM_HOST_IO_LIBRARIES_LIBHDF5_H
#define GPUPRIM_HOST_IO_LIBRARIES_LIBHDF5_H

#include "host/io/libraries/library.h"

#include <stdint.h>

typedef int64_t Hid; // negative after a failure
enum { H5_DEFAULT = 0, H5_READ_ONLY = 0, H5_MOST_RANK = 32 };
enum { H5_INTEGER = 0, H5_FLOAT = 1, H5_STRING = 3, H5_BITFIELD = 4, H5_ENUM = 8 };
enum { H5_CONTIGUOUS = 1, H5_CHUNKED = 2, H5_VIRTUAL = 3 };
enum { H5_HARD_LINK = 0, H5_SOFT_LINK = 1, H5_DATASET_ID = 5, H5_NULL_SPACE = 2 };
enum { H5_LITTLE_ENDIAN = 0, H5_BIG_ENDIAN = 1, H5_SIGNED = 1 };
enum { H5_BY_NAME = 0, H5_INCREASING = 0, H5_INNERMOST_FIRST = 0, H5_SELECT_SET = 0 };
#define H5_NO_ADDRESS UINT64_MAX

// From 1.12 on the address is a token, which begins with it.
typedef struct {
  int type;
  bool has_order;
  int64_t order;
  int encoding;
  uint64_t address;
} H5Link;

typedef struct {
  Hid class_id, major, minor;
  unsigned line;
  const char *function, *file, *description;
} H5Error;

typedef int H5LinkVisitor(Hid group, const char *name, const H5Link *, void *context);
typedef int H5ErrorVisitor(unsigned depth, const H5Error *, void *context);
typedef int H5LinkGuard(const char *parent_file, const char *parent_group, const char *file,
                        const char *object, const unsigned *flags, Hid access, void *context);

#define LIBHDF5_FUNCTIONS(X)                                                                       \
  X(int, H5open, (void))                                                                           \
  X(int, H5Eset_auto2, (Hid, void *, void *))                                                      \
  X(int, H5Ewalk2, (Hid, int, H5ErrorVisitor *, void *))                                           \
  X(int, H5Idec_ref, (Hid))                                                                        \
  X(Hid, H5Pcreate, (Hid))                                                                         \
  X(int, H5Pset_fapl_core, (Hid, size_t, bool))                                                    \
  X(int, H5Pset_file_image, (Hid, void *, size_t))                                                 \
  X(int, H5Pset_elink_cb, (Hid, H5LinkGuard *, void *))                                            \
  X(int, H5Pget_layout, (Hid))                                                                     \
  X(int, H5Pget_chunk, (Hid, int, uint64_t *))                                                     \
  X(int, H5Pget_external_count, (Hid))                                                             \
  X(int, H5Pget_nfilters, (Hid))                                                                   \
  X(int, H5Pget_filter2,                                                                           \
    (Hid, unsigned, unsigned *, size_t *, unsigned *, size_t, char *, unsigned *))                 \
  X(int, H5Zfilter_avail, (int))                                                                   \
  X(Hid, H5Fopen, (const char *, unsigned, Hid))                                                   \
  X(Hid, H5Oopen, (Hid, const char *, Hid))                                                        \
  X(int, H5Iget_type, (Hid))                                                                       \
  X(Hid, H5Dget_type, (Hid))                                                                       \
  X(Hid, H5Dget_space, (Hid))                                                                      \
  X(Hid, H5Dget_create_plist, (Hid))                                                               \
  X(uint64_t, H5Dget_offset, (Hid))                                                                \
  X(uint64_t, H5Dget_storage_size, (Hid))                                                          \
  X(int, H5Dread, (Hid, Hid, Hid, Hid, Hid, void *))                                               \
  X(Hid, H5Screate_simple, (int, const uint64_t *, const uint64_t *))                              \
  X(int, H5Sget_simple_extent_type, (Hid))                                                         \
  X(int, H5Sget_simple_extent_dims, (Hid, uint64_t *, uint64_t *))                                 \
  X(int, H5Sselect_hyperslab,                                                                      \
    (Hid, int, const uint64_t *, const uint64_t *, const uint64_t *, const uint64_t *))            \
  X(int, H5Tget_class, (Hid))                                                                      \
  X(size_t, H5Tget_size, (Hid))                                                                    \
  X(size_t, H5Tget_precision, (Hid))                                                               \
  X(int, H5Tget_sign, (Hid))                                                                       \
  X(int, H5Tget_member_index, (Hid, const char *))                                                 \
  X(int, H5Tget_order, (Hid))                                                                      \
  X(int, H5Tset_order, (Hid, int))                                                                 \
  X(int, H5Tget_fields, (Hid, size_t *, size_t *, size_t *, size_t *, size_t *))                   \
  X(Hid, H5Tget_super, (Hid))                                                                      \
  X(Hid, H5Tcopy, (Hid))                                                                           \
  X(Hid, H5Tget_native_type, (Hid, int))

typedef struct {
  int (*H5Lvisit)(Hid, int, int, H5LinkVisitor *, void *);
  const Hid *file_access_class, *link_access_class;
  LIBHDF5_FUNCTIONS(LIBRARY_POINTER)
} Libhdf5;
extern Libhdf5 hdf5;

Status libhdf5_open(const char *file);
// Most builds of the library must not be called by two threads at once. The lock can be nested.
void libhdf5_lock(void);
void libhdf5_unlock(void);
// The error that the last call left. Any further call would clear it.
Status libhdf5_failure(const char *name);
// Closes an object of any kind, unless opening it failed or was not tried.
void libhdf5_release(Hid id);

#endif
