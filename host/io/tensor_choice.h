// The key `tensor` of [input]: a name, or a pattern with * and ?.
#ifndef GPUPRIM_HOST_IO_TENSOR_CHOICE_H
#define GPUPRIM_HOST_IO_TENSOR_CHOICE_H

#include "host/io/part.h"

// Drops the tensors that the setting does not name. An error if there were some, and none is left.
Status tensors_choose(PartList *parts, const Setting *tensor);

#endif
