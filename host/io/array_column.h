// The key `column` of [input], for arrays: one index of their last axis.
#ifndef GPUPRIM_HOST_IO_ARRAY_COLUMN_H
#define GPUPRIM_HOST_IO_ARRAY_COLUMN_H

#include "host/io/part.h"

// Text has its own columns, and is left as it is. A part that lacks the column cannot be read then.
Status array_columns_pick(PartList *parts, const Setting *column);

#endif
