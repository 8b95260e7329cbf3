#include "host/engine/chain.h"

#include "host/base/rounding.h"
#include "host/engine/workspace.h"

Status chain_check_fit(const Launcher *launcher, const Kernel *kernel, size_t static_bytes) {
  size_t bytes = kernel->shared_bytes + static_bytes;
  return bytes > (size_t)launcher->device->shared_per_block
             ? FAIL(
                   INVALID,
                   "a tile of %s does not fit: it needs %zu bytes of shared memory, and %s has %d: "
                   "lower kernel.block_threads or kernel.items_per_thread",
                   kernel->name, bytes, launcher->device->name, launcher->device->shared_per_block)
             : OK;
}

// A record has a flag beside each 4 bytes. The tickets have a line to themselves, before those.
static size_t cleared_bytes(ChainShape shape) {
  size_t records = records_below(shape.tiles, shape.radix_bits, ~0U);
  return shape.total_bytes && shape.tiles > 1
             ? in_lines(1) + in_lines(records * shape.columns * 2 * shape.total_bytes)
             : 0;
}

// The last tile may write the state before the first has read it, so they read a copy.
static Status launch_with(char *scratch, const Launcher *launcher, Kernel *kernel, ChainShape shape,
                          Chain *chain, CUstream stream, void **arguments) {
  size_t cleared = cleared_bytes(shape);
  uint64_t tasks = (uint64_t)shape.tiles * shape.strips;
  *chain = (Chain){.tiles = shape.tiles};
  if (shape.state) {
    chain->carried = scratch + cleared;
    TRY(memory_copy(launcher->device, scratch + cleared, shape.state, shape.state_bytes, stream));
  }
  if (!cleared)
    return kernel_launch_tasks(kernel, tasks, stream, arguments);
  chain->tickets = (unsigned *)scratch;
  chain->records = (unsigned long long *)(scratch + in_lines(1));
  TRY(CUDA(MemsetD8Async, device_address(scratch), 0, cleared, stream));
  return kernel_launch(kernel, tasks, stream, arguments);
}

Status chain_launch(Launcher *launcher, Kernel *kernel, ChainShape shape, Chain *chain,
                    CUstream stream, void **arguments) {
  TRY(workspace_borrow(launcher, &launcher->scratch,
                       cleared_bytes(shape) + (shape.state ? shape.state_bytes : 0), stream));
  Status status =
      launch_with(launcher->scratch.memory, launcher, kernel, shape, chain, stream, arguments);
  status = workspace_return(&launcher->scratch, stream, status);
  launcher->scratch.memory = NULL;
  return status;
}
