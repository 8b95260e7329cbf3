#include "host/engine/streams.h"

#include "host/io/input_shape.h"

#include <inttypes.h>
#include <stdlib.h>

// Chunks of a multiple of this many elements begin with a vector of every input.
enum { WIDEST_VECTOR = 16 };

typedef struct {
  Streams *all;
  const Input *input;
  const char *name;
  Staging *staging; // NULL if it is held
  const void *on_backend;
  Text on_host; // all if it is held; else the latest block, if the run is checked
  void *held;   // on a device
} Stream;

struct Streams {
  Run *run;
  const NamedInputs *named;
  uint64_t chunk_bytes, position;
  bool is_ended;
  unsigned count;
  Stream items[MOST_INPUTS];
  Operands operands, host_operands;
};

static Stream *stream_of(Streams *streams, const NamedInput *named) {
  Stream *stream = streams->items;
  while (stream->input != named->stream)
    stream++;
  return stream;
}

static Status hold(const Run *run, Stream *stream) {
  const Device *device = run->plan->device;
  TRY(input_load(stream->input, UNKNOWN_COUNT, &stream->on_host));
  stream->on_backend = stream->on_host.data;
  if (!device || !stream->on_host.size)
    return OK;
  if (memory_allocate(device, stream->on_host.size, &stream->held) != OK)
    return FAIL(FAILED, "%s; %s is broadcast, and so is held whole", error_message(), stream->name);
  stream->on_backend = stream->held;
  return memory_put(device, stream->held, stream->on_host.data, stream->on_host.size, run->stream);
}

static Status find_layout(Streams *streams, const Input *input, bool are_alike) {
  const NamedInputs *named = streams->named;
  Shaped shapes[MOST_INPUTS] = {0};
  Shape whole = {0};
  for (unsigned i = 0; are_alike && i < named->count; i++)
    shapes[i] = (Shaped){.shape = {1, .lengths = {streams->run->items.count}}};
  if (!are_alike)
    TRY(input_shapes(input, streams->run->plan->config, shapes));
  TRY(broadcast_shape(shapes, named->count, &whole));
  TRY(broadcast_axes(shapes, named->count, &whole, &streams->operands));
  for (unsigned i = 0; i < named->count; i++) {
    Stream *stream = stream_of(streams, &named->items[i]);
    stream->name = named->items[i].name;
    if (shape_count(&shapes[i].shape, 0) == shape_count(&whole, 0) ||
        shape_is_open(&shapes[i].shape))
      stream->staging = &streams->run->plan->stagings[stream - streams->items];
    for (unsigned axis = 0; axis < streams->operands.rank; axis++)
      streams->operands.arrays[i].strides[axis] *= input_width(stream->input);
  }
  return OK;
}

Status streams_open(Streams **streams, Run *run, const Input *input, bool are_alike) {
  Streams *all = *streams = calloc(1, sizeof **streams);
  if (!all)
    return OUT_OF_MEMORY();
  *all = (Streams){run, input->named, input->chunk_bytes,
                   .count = input->named->stream_count - input->named->has_offsets};
  for (unsigned i = 0; i < all->count; i++)
    all->items[i] = (Stream){all, .input = input_stream(input, i)};
  TRY(find_layout(all, input, are_alike));
  for (Stream *stream = all->items; stream < all->items + all->count; stream++)
    if (!stream->staging)
      TRY(hold(run, stream));
  return OK;
}

// A stream whose length is not known ahead must end its blocks where the others do.
static uint64_t end_with_a_slab(void *context, uint64_t first, uint64_t end) {
  const Stream *stream = context;
  const Run *run = stream->all->run;
  unsigned width = input_width(stream->input);
  Share share = run_share(run);
  return end / width - share.first >= share.count
             ? end
             : width * grouped_boundary(&run->plan->accumulator.grouped, end / width,
                                        first / width + 1);
}

static void report_reading(void *context, uint64_t file_bytes) {
  run_report_reading(((const Stream *)context)->all->run, file_bytes);
}

static Status start_stream(Streams *streams, Stream *stream, uint64_t *capacity) {
  const Run *run = streams->run;
  const Job *job = &run->plan->job;
  Share share = run_share(run);
  Delivery delivery = {stream->input->chosen,
                       streams->chunk_bytes,
                       .keeps_all = run->options.repeat,
                       .choose_end = end_with_a_slab,
                       stream == streams->items ? report_reading : NULL,
                       stream};
  bool is_open = delivery.span.count == UNKNOWN_COUNT;
  delivery.span.count = share.count;
  if (!*capacity) {
    *capacity = MAX(staging_capacity(stream->staging, &delivery, job_element_bytes(job)),
                    MIN(grouped_least_chunk(&run->plan->accumulator.grouped, streams->chunk_bytes) /
                            type_size(job->type),
                        share.count));
    *capacity += *capacity > WIDEST_VECTOR ? -*capacity % WIDEST_VECTOR : 0;
  }
  unsigned width = input_width(stream->input);
  delivery.span.first = share.first * width;
  delivery.span.count = is_open ? UNKNOWN_COUNT : share.count * width;
  delivery.capacity = *capacity * width;
  return (run->is_repeat || run->pass) && staging_replay(stream->staging)
             ? OK
             : staging_start(stream->staging, delivery);
}

Status streams_start(Streams *streams) {
  uint64_t capacity = 0;
  streams->position = run_share(streams->run).first;
  streams->is_ended = false;
  for (Stream *stream = streams->items; stream < streams->items + streams->count; stream++)
    if (stream->staging)
      TRY(start_stream(streams, stream, &capacity));
  return OK;
}

static Status refuse_lengths(const Streams *streams, const Stream *shorter, const Stream *longer,
                             uint64_t count) {
  return FAIL(INVALID, "%s has the shape (%" PRIu64 "), and %s is longer: those do not broadcast",
              shorter->name, streams->position + count, longer->name);
}

static Status copy_to_host(const Run *run, Stream *stream, const Block *block) {
  size_t bytes = block->count * type_size(stream->input->chosen.parts->type);
  stream->on_host.size = 0;
  if (!text_extend(&stream->on_host, bytes))
    return OUT_OF_MEMORY();
  return bytes ? memory_fetch(run->plan->device, stream->on_host.data, block->elements, bytes,
                              run->stream)
               : OK;
}

// Without a stream, the one chunk has all elements.
static Status take_blocks(Streams *streams, uint64_t *count, bool *has_chunk) {
  const Run *run = streams->run;
  const Stream *first = NULL;
  *count = run_share(run).count;
  *has_chunk = !streams->is_ended;
  streams->is_ended = true;
  for (Stream *stream = streams->items; stream < streams->items + streams->count; stream++) {
    const Block *block;
    if (!stream->staging)
      continue;
    TRY(staging_next(stream->staging, &block));
    uint64_t own = block ? block->count / input_width(stream->input) : 0;
    if (first && own != *count)
      return own < *count ? refuse_lengths(streams, stream, first, own)
                          : refuse_lengths(streams, first, stream, *count);
    *has_chunk = block && (!first || *has_chunk);
    *count = own;
    first = first ? first : stream;
    stream->on_backend = block ? block->elements : NULL;
    if (block && run->is_checked && !run->is_repeat)
      TRY(copy_to_host(run, stream, block));
  }
  return OK;
}

static void aim(Streams *streams, bool is_on_host, Operands *operands) {
  const Variables *variables = &streams->run->plan->job.input.variables;
  operands->origin = streams->position;
  for (unsigned i = 0; i < variables->count; i++) {
    const NamedInput *named = &streams->named->items[i];
    const Stream *stream = stream_of(streams, named);
    uint64_t before = stream->staging ? streams->position * input_width(stream->input) : 0;
    operands->arrays[i].address =
        (uintptr_t)(is_on_host ? stream->on_host.data : stream->on_backend) +
        (named->column - before) * type_size(variables->types[i]);
  }
  broadcast_choose_access(variables, operands);
}

Status streams_next(Streams *streams, Chunk *chunk, bool *has_chunk) {
  uint64_t count;
  TRY(take_blocks(streams, &count, has_chunk));
  aim(streams, false, &streams->operands);
  streams->host_operands = streams->operands;
  aim(streams, true, &streams->host_operands);
  *chunk = (Chunk){operands_data(), streams->position,  count,
                   false,           &streams->operands, &streams->host_operands};
  streams->position += count;
  return OK;
}

Status streams_close(Streams *streams, Status so_far) {
  if (!streams)
    return so_far;
  const Plan *plan = streams->run->plan;
  for (Stream *stream = streams->items; stream < streams->items + streams->count; stream++) {
    if (stream->staging)
      so_far = staging_stop(stream->staging, so_far);
    if (stream->held)
      so_far = memory_free(plan->device, stream->held,
                           CUDA_FINALLY(so_far, StreamSynchronize, plan->launcher.stream));
    text_free(&stream->on_host);
  }
  free(streams);
  return so_far;
}
