// What becomes of a custom kernel's outputs: they are shown, checked and saved.
#ifndef GPUPRIM_HOST_CUSTOM_OUTPUTS_H
#define GPUPRIM_HOST_CUSTOM_OUTPUTS_H

#include "host/custom/custom.h"

// The buffers that are saved or checked; or all, if none is.
bool buffer_is_fetched(const Custom *custom, size_t index);
// A field for each, with its first few values.
Status buffers_show(const Custom *custom, const HostBuffers *host, Result *result);
// Compares them with their `expect`, or with what was adopted.
Status buffers_verify(const Custom *custom, HostBuffers *host);
// Makes them what later runs are expected to give.
void buffers_adopt(HostBuffers *host);
// None is written unless all can be.
Status buffers_save(const Custom *custom, const HostBuffers *host);

#endif
