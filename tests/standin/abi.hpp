// Between a kernel, compiled for the host, and the stand-in driver that runs it.
#ifndef GPUPRIM_TESTS_STANDIN_ABI_HPP
#define GPUPRIM_TESTS_STANDIN_ABI_HPP

namespace standin {

struct Index {
  unsigned x, y, z;
};

// What the running thread sees of the GPU.
struct Machine {
  Index thread, block, block_size, grid_size;
  unsigned rank; // of the thread in its block
  void *dynamic_shared;
  // The block's copy of the __shared__ variable that `identity` stands for.
  void *(*static_shared)(const void *identity, unsigned long bytes);
  // Gives how many threads voted true.
  unsigned (*barrier)(int line, bool vote);
  // Waits for the lanes of `mask`, and gives the value of each.
  const unsigned long long *(*exchange)(unsigned mask, unsigned long long value);
  // Lets other blocks run.
  void (*poll)();
  void (*fault)(const char *what);
};

// A module exports one, as standin_entry_NAME, for each kernel.
struct Entry {
  void (*call)(Machine *machine, void **arguments);
  const unsigned long *argument_bytes; // ends with 0
  unsigned launch_bound;
  const unsigned long *static_shared_bytes;
};

} // namespace standin

#endif
