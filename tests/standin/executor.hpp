// Runs a grid on the calling thread, each CUDA thread a fiber.
#ifndef GPUPRIM_TESTS_STANDIN_EXECUTOR_HPP
#define GPUPRIM_TESTS_STANDIN_EXECUTOR_HPP

#include "tests/standin/abi.hpp"

#include <memory>
#include <string>
#include <vector>

namespace standin {

using Memory = std::unique_ptr<void, void (*)(void *)>;
// Of exactly this size, for ASan's sake, and full of a value that ruins any sum or count.
Memory poisoned(size_t bytes);

inline unsigned volume(Index size) { return size.x * size.y * size.z; }

struct Launch {
  const Entry *entry;
  Index grid, block;
  unsigned shared_bytes;
  bool cooperative; // all blocks are alive together; otherwise one is at a time
  std::vector<std::string> arguments;
};

// Gives what went wrong, or nothing.
std::string execute(Launch launch);

} // namespace standin

#endif
