// Where the element at a position stands, as people look for it: a line, or indices.
#ifndef GPUPRIM_HOST_IO_PLACES_H
#define GPUPRIM_HOST_IO_PLACES_H

#include "host/io/input.h"

typedef char PlaceText[GPUPRIM_PLACE_BYTES];

// As gpuprim_input_describe_places.
Status input_describe_places(const Input *input, const Config *config, const uint64_t *positions,
                             size_t count, PlaceText *texts);

#endif
