// The key `tensor` of [input]: a name, or a pattern with * and ?.
#ifndef GPUPRIM_HOST_IO_TENSOR_CHOICE_H
#define GPUPRIM_HOST_IO_TENSOR_CHOICE_H

#include "host/io/part.h"

// Drops the tensors that the setting does not name. An error if there were some, and none is left.
Status tensors_choose(PartList *parts, const Setting *tensor);

// Where FILE:TENSOR has its colon; 0 if the path is a file, or if nothing before a colon is one.
size_t path_member_colon(const char *path);
// Of the parts from `first` on, which are those of `file`.
Status tensors_keep_one(PartList *parts, size_t first, const char *file, const char *name);

#endif
