// The public calls about the library and its devices.
#include "host/api/api.h"

#include "host/base/interrupt.h"
#include "host/engine/plan.h"
#include "runtime/nvrtc_library.h"

#include <stdlib.h>
#include <string.h>

_Static_assert((int)GPUPRIM_OK == OK && (int)GPUPRIM_MISMATCH == MISMATCH &&
                   (int)GPUPRIM_INVALID == INVALID && (int)GPUPRIM_FAILED == FAILED &&
                   (int)GPUPRIM_NO_GPU == NO_GPU && (int)GPUPRIM_INTERRUPTED == INTERRUPTED,
               "statuses cross the public boundary unchanged");

const char *gpuprim_version(void) { return GPUPRIM_VERSION; }

const char *gpuprim_error_message(void) { return error_message(); }

Status gpuprim_nvrtc_prefer(const char *folders) {
  REQUIRE(folders);
  return nvrtc_prefer(folders);
}

void gpuprim_interrupt_when(int (*is_wanted)(void *context), void *context) {
  interrupt_when(is_wanted, context);
}

Status copy_sized(void *to, const void *from) {
  size_t size = MIN(*(size_t *)to, *(const size_t *)from);
  if (size < sizeof size)
    return FAIL(INVALID, "a struct's `size` is not set: set it to the struct's sizeof");
  memcpy((size_t *)to + 1, (const size_t *)from + 1, size - sizeof size);
  return OK;
}

static Status keep_device(Device **kept, Device *device) {
  if (!(*kept = malloc(sizeof *device)))
    return device_close(device, OUT_OF_MEMORY());
  **kept = *device;
  return OK;
}

Status gpuprim_device_count(int *count) {
  REQUIRE(count);
  return device_count(count);
}

Status gpuprim_device_open(Device **device, int index) {
  REQUIRE(device);
  *device = NULL;
  Device opened;
  TRY(device_open(&opened, index));
  return keep_device(device, &opened);
}

Status gpuprim_device_describe(Device **device, const char *architecture) {
  REQUIRE(device);
  *device = NULL;
  REQUIRE(architecture);
  Device described;
  TRY(device_describe(&described, architecture));
  return keep_device(device, &described);
}

const char *gpuprim_device_name(const Device *device) { return device ? device->name : "CPU"; }

Status gpuprim_device_get_info(const Device *device, gpuprim_device_info *info) {
  REQUIRE(device);
  REQUIRE(info);
  gpuprim_device_info found = {sizeof found, .architecture = device->architecture,
                               device->multiprocessors};
  memcpy(found.name, device->name, sizeof found.name);
  return copy_sized(info, &found);
}

Status gpuprim_device_order_streams(Device *device, void *earlier, void *later) {
  return device_order_streams(device, earlier, later);
}

Status gpuprim_device_close(Device *device) {
  bool is_in_use = false;
  Status status = device ? plan_free_destroyed(device, &is_in_use, OK) : OK;
  // While a graph uses one of its plans, it stays open.
  if (!device || is_in_use)
    return status;
  status = device_close(device, status);
  free(device);
  return status;
}
