// The shape of an input: that of its files, joined and reshaped as [input] says.
#ifndef GPUPRIM_HOST_IO_INPUT_SHAPE_H
#define GPUPRIM_HOST_IO_INPUT_SHAPE_H

#include "host/array/broadcast.h"
#include "host/io/input.h"

// That of the chosen parts, or the one that those of several inputs broadcast to. Its first length
// is open if only reading them can tell it. It is in Fortran order if the elements come so; where
// that cannot serve, input_put_in_order must be called.
Status input_shape(const Input *input, const Config *config, Shape *shape);
// Those of its named inputs. Parts that cannot be joined count as flat, unless there are axes to
// reduce.
Status input_shapes(const Input *input, const Config *config, Shaped *shapes);
// That of so many elements, or UNKNOWN_COUNT, which have no shape of their own.
Status input_shape_of_flat(uint64_t count, const Config *config, Shape *shape);
// If one file that may be a stack already, such as a TIFF of pages, is stacked on a new axis.
void input_warn_of_lone_stack(const Input *input, const Config *config, Warnings *warnings);

#endif
