// What we call of libzip, 1.7 or later.
#ifndef GPUPRIM_HOST_IO_LIBRARIES_LIBZIP_H
#define GPUPRIM_HOST_IO_LIBRARIES_LIBZIP_H

#include "host/io/libraries/library.h"

#include <stdint.h>
#include <time.h>

typedef struct Zip Zip;
typedef struct ZipFile ZipFile;
typedef struct ZipSource ZipSource;

typedef struct {
  int code, system_code;
  char *text;
} ZipError;

typedef struct {
  uint64_t valid;
  const char *name;
  uint64_t index, size, packed_size;
  time_t time;
  uint32_t crc;
  uint16_t method, encryption;
  uint32_t flags;
} ZipStat;

typedef struct {
  int64_t offset;
  int whence;
} ZipSeek;

// What libzip asks of a source's callback.
typedef enum {
  ZIP_OPEN,
  ZIP_READ,
  ZIP_CLOSE,
  ZIP_STAT,
  ZIP_ERROR,
  ZIP_FREE,
  ZIP_SEEK,
  ZIP_TELL,
  ZIP_BEGIN_WRITE,
  ZIP_COMMIT_WRITE,
  ZIP_ROLLBACK_WRITE,
  ZIP_WRITE,
  ZIP_SEEK_WRITE,
  ZIP_TELL_WRITE,
  ZIP_SUPPORTS,
  ZIP_REMOVE
} ZipCommand;
typedef int64_t ZipCallback(void *context, void *data, uint64_t size, ZipCommand command);

enum { ZIP_READ_COMMANDS = (1 << ZIP_BEGIN_WRITE) - 1 + (1 << ZIP_SUPPORTS) };
enum { ZIP_ALL_COMMANDS = (2 << ZIP_REMOVE) - 1 };
enum { ZIP_CREATE = 1, ZIP_TRUNCATE = 8, ZIP_READ_ONLY = 16, ZIP_UTF8 = 2048, ZIP_HAS_SIZE = 4 };
enum { ZIP_STORED = 0, ZIP_DEFLATED = 8, ZIP_AS_PACKED = 4 };
enum { ZIP_READ_ERROR = 5, ZIP_WRITE_ERROR = 6, ZIP_NO_MEMORY = 14 };

#define LIBZIP_FUNCTIONS(X)                                                                        \
  X(ZipSource *, zip_source_function_create, (ZipCallback *, void *, ZipError *))                  \
  X(ZipSource *, zip_source_file, (Zip *, const char *, uint64_t, int64_t))                        \
  X(int64_t, zip_source_seek_compute_offset, (uint64_t, uint64_t, void *, uint64_t, ZipError *))   \
  X(void, zip_source_free, (ZipSource *))                                                          \
  X(Zip *, zip_open_from_source, (ZipSource *, int, ZipError *))                                   \
  X(int, zip_close, (Zip *))                                                                       \
  X(void, zip_discard, (Zip *))                                                                    \
  X(int64_t, zip_get_num_entries, (Zip *, uint32_t))                                               \
  X(int, zip_stat_index, (Zip *, uint64_t, uint32_t, ZipStat *))                                   \
  X(ZipFile *, zip_fopen_index, (Zip *, uint64_t, uint32_t))                                       \
  X(int64_t, zip_fread, (ZipFile *, void *, uint64_t))                                             \
  X(int, zip_fclose, (ZipFile *))                                                                  \
  X(int64_t, zip_file_add, (Zip *, const char *, ZipSource *, uint32_t))                           \
  X(int, zip_set_file_compression, (Zip *, uint64_t, int32_t, uint32_t))                           \
  X(int, zip_file_set_mtime, (Zip *, uint64_t, time_t, uint32_t))                                  \
  X(ZipError *, zip_get_error, (Zip *))                                                            \
  X(ZipError *, zip_file_get_error, (ZipFile *))                                                   \
  X(const char *, zip_error_strerror, (ZipError *))                                                \
  X(void, zip_error_fini, (ZipError *))

typedef struct {
  LIBZIP_FUNCTIONS(LIBRARY_POINTER)
} Libzip;
extern Libzip libzip;

Status libzip_open(const char *file);
// An archive whose bytes come and go through a callback. Without one, `error` says why.
Zip *libzip_open_archive(ZipCallback *callback, void *context, int flags, ZipError *error);
// The answer to ZIP_ERROR.
int64_t libzip_report(void *data, int code);

#endif
