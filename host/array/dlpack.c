// Reads a DLTensor. Its layout is DLPack's stable ABI, so no header of theirs is needed.
#include "host/array/array.h"

typedef struct {
  const char *data;
  int32_t device_kind, device_index, rank;
  uint8_t code, bits;
  uint16_t lanes;
  const int64_t *shape, *strides;
  uint64_t byte_offset;
} Tensor;

enum { ON_CPU = 1, ON_CUDA = 2, IN_PINNED_MEMORY = 3, IN_MANAGED_MEMORY = 13 };

Status array_from_dlpack(gpuprim_array *array, const void *tensor) {
  Tensor given;
  memcpy(&given, tensor, sizeof given);
  bool on_gpu = given.device_kind == ON_CUDA || given.device_kind == IN_MANAGED_MEMORY;
  if (on_gpu ? given.device_index < 0
             : given.device_kind != ON_CPU && given.device_kind != IN_PINNED_MEMORY)
    return FAIL(
        INVALID,
        "the tensor is neither on the CPU nor on an NVIDIA GPU: its DLPack device is (%d, %d)",
        given.device_kind, given.device_index);
  if (given.byte_offset > UINTPTR_MAX - (uintptr_t)given.data)
    return FAIL(INVALID, "the tensor's byte_offset reaches beyond all addresses");
  for (Type type = 0; type < TYPE_COUNT; type++)
    if (given.code == type_traits[type].dlpack && given.bits == 8 * type_size(type) &&
        given.lanes == 1) {
      *array = (gpuprim_array){sizeof *array,   given.data ? given.data + given.byte_offset : NULL,
                               type_name(type), on_gpu ? given.device_index : GPUPRIM_HOST,
                               given.rank,      given.shape,
                               given.strides};
      return OK;
    }
  return FAIL(
      INVALID,
      "gpuprim does not read the tensor's elements: DLPack type code %u, of %u bits and %u lanes",
      given.code, given.bits, given.lanes);
}
