// A thread runs until it must wait, and a warp or block until all its threads must. That is the
// most uneven order that CUDA allows, so a missing barrier shows. Blocks start in any order. With
// STANDIN_RESIDENT, so many run at once, and each is stopped at random, at times for long.
#include "tests/standin/executor.hpp"

#include "tests/standin/environment.hpp"

#include <algorithm>
#include <array>
#include <climits>
#include <cstring>
#include <map>
#include <numeric>
#include <random>
#include <ucontext.h>
#include <utility>

namespace standin {
namespace {

constexpr size_t STACK_BYTES = 128 << 10;
constexpr unsigned MOST_IDLE_ROUNDS = 1000;

using Registers = void *[5];

struct Fiber {
  Registers registers;
  alignas(16) char stack[STACK_BYTES];
};

struct Warp {
  unsigned arrived = 0;
  std::array<unsigned long long, 32> offered{}, agreed{};
};

struct Block {
  unsigned index;
  Memory dynamic_shared;
  std::map<const void *, Memory> static_shared;
  std::vector<std::unique_ptr<Fiber>> fibers; // by thread; empty before it starts and after it ends
  std::vector<Warp> warps;
  std::vector<unsigned> ready, polling, at_barrier;
  unsigned unfinished, votes = 0, final_votes = 0;
  int barrier_line = 0;
  unsigned paused_rounds = 0;
};

std::mt19937_64 order(setting("STANDIN_SEED"));
std::vector<std::unique_ptr<Fiber>> idle_fibers;
Registers scheduler;
Machine machine;
const Entry *entry;
std::vector<void *> arguments;
Block *block;
std::string fault;
bool progressed;

// Not swapcontext, which makes a system call each time.
__attribute__((noinline)) void jump(Registers to) { __builtin_longjmp(to, 1); }
__attribute__((noinline)) void change(Registers from, Registers to) {
  if (!__builtin_setjmp(from))
    jump(to);
}

void wait() { change(block->fibers[machine.rank]->registers, scheduler); }

// The threads from `first` on in the ready list have just been woken. This runs for every warp
// operation, so it allocates nothing and draws cheaply.
void shuffle_woken(size_t first) {
  std::vector<unsigned> &ready = block->ready;
  unsigned long long bits = order();
  for (size_t i = first + 1; i < ready.size(); i++) {
    bits = bits * 6364136223846793005ULL + 1;
    std::swap(ready[i], ready[first + ((bits >> 32) * (i - first + 1) >> 32)]);
  }
  progressed = true;
}

void fail(const char *what) {
  fault = what;
  wait();
}

unsigned barrier(int line, bool vote) {
  if (!block->at_barrier.empty() && block->barrier_line != line)
    fail("threads of a block wait at different barriers");
  block->barrier_line = line;
  block->votes += vote;
  block->at_barrier.push_back(machine.rank);
  if (block->at_barrier.size() == volume(machine.block_size)) {
    block->final_votes = std::exchange(block->votes, 0);
    std::swap(block->ready, block->at_barrier); // none was ready
    shuffle_woken(0);
  }
  wait();
  return block->final_votes;
}

const unsigned long long *exchange(unsigned mask, unsigned long long value) {
  const unsigned lane = machine.rank % 32, first = machine.rank - lane;
  Warp &warp = block->warps[first / 32];
  if (!(mask >> lane & 1))
    fail("a lane is missing from its own mask");
  warp.offered[lane] = value;
  warp.arrived |= 1U << lane;
  if ((warp.arrived & mask) == mask) {
    const size_t before = block->ready.size();
    for (unsigned i = 0; i < 32; i++)
      if (mask >> i & 1) {
        warp.agreed[i] = warp.offered[i];
        block->ready.push_back(first + i);
      }
    warp.arrived &= ~mask;
    shuffle_woken(before);
  }
  wait();
  return warp.agreed.data();
}

void poll() {
  block->polling.push_back(machine.rank);
  wait();
}

void *static_shared(const void *identity, unsigned long bytes) {
  auto found = block->static_shared.find(identity);
  if (found == block->static_shared.end())
    found = block->static_shared.emplace(identity, poisoned(bytes)).first;
  return found->second.get();
}

// A fiber runs one CUDA thread after another.
void fiber_main() {
  for (;;) {
    entry->call(&machine, arguments.data());
    Fiber &self = *idle_fibers.emplace_back(std::move(block->fibers[machine.rank]));
    block->unfinished--;
    progressed = true;
    change(self.registers, scheduler);
  }
}

__attribute__((noinline)) void start(Fiber &fiber) {
  static ucontext_t context;
  getcontext(&context);
  context.uc_stack = {fiber.stack, 0, sizeof fiber.stack};
  makecontext(&context, fiber_main, 0);
  if (!__builtin_setjmp(scheduler))
    setcontext(&context);
}

Index index_of(unsigned rank, Index size) {
  return {rank % size.x, rank / size.x % size.y, rank / size.x / size.y};
}

void resume(unsigned thread) {
  machine.rank = thread;
  machine.thread = index_of(thread, machine.block_size);
  std::unique_ptr<Fiber> &fiber = block->fibers[thread];
  if (!fiber && idle_fibers.empty()) {
    fiber.reset(new Fiber); // make_unique would touch the whole stack
    return start(*fiber);
  }
  if (!fiber) {
    fiber = std::move(idle_fibers.back());
    idle_fibers.pop_back();
  }
  change(scheduler, fiber->registers);
}

void advance(Block &next, unsigned long turns) {
  block = &next;
  machine.block = index_of(next.index, machine.grid_size);
  machine.dynamic_shared = next.dynamic_shared.get();
  next.ready.insert(next.ready.end(), next.polling.begin(), next.polling.end());
  next.polling.clear();
  while (fault.empty() && !next.ready.empty()) {
    if (!turns--) {
      progressed = true;
      return;
    }
    const unsigned thread = next.ready.back();
    next.ready.pop_back();
    resume(thread);
  }
  if (fault.empty() && next.unfinished && next.polling.empty())
    fault = next.at_barrier.empty()
                ? "not all lanes of a mask reach their warp operation"
                : "not all threads reach the barrier on line " + std::to_string(next.barrier_line);
}

std::vector<unsigned> shuffled_indices(unsigned count) {
  std::vector<unsigned> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  std::shuffle(indices.begin(), indices.end(), order);
  return indices;
}

Block started(const Launch &launch, unsigned index) {
  return {index,
          poisoned(launch.shared_bytes),
          {},
          std::vector<std::unique_ptr<Fiber>>(volume(launch.block)),
          std::vector<Warp>((volume(launch.block) + 31) / 32),
          shuffled_indices(volume(launch.block)),
          {},
          {},
          volume(launch.block)};
}

// As when another kernel has the multiprocessor for a while.
void advance_fitfully(Block &next) {
  constexpr unsigned ROUNDS_A_PAUSE = 64, MOST_TURNS_A_THREAD = 32;
  if (next.paused_rounds) {
    next.paused_rounds--;
    progressed = true;
    return;
  }
  advance(next, next.fibers.size() * (1 + order() % MOST_TURNS_A_THREAD));
  // A block that only polls is never paused, so that a deadlock still shows.
  if (!next.ready.empty() && order() % ROUNDS_A_PAUSE == 0)
    next.paused_rounds = order() % ROUNDS_A_PAUSE;
}

void run_blocks(const Launch &launch) {
  const unsigned long resident = setting("STANDIN_RESIDENT");
  const size_t together = launch.cooperative ? volume(launch.grid) : std::max(resident, 1UL);
  std::vector<unsigned> waiting = shuffled_indices(volume(launch.grid));
  std::vector<Block> blocks;
  for (unsigned idle = 0; fault.empty() && !(waiting.empty() && blocks.empty());) {
    for (; blocks.size() < together && !waiting.empty(); waiting.pop_back())
      blocks.push_back(started(launch, waiting.back()));
    progressed = false;
    for (const unsigned i : shuffled_indices(blocks.size()))
      resident ? advance_fitfully(blocks[i]) : advance(blocks[i], ULONG_MAX);
    blocks.erase(std::remove_if(blocks.begin(), blocks.end(),
                                [](const Block &each) { return !each.unfinished; }),
                 blocks.end());
    idle = progressed ? 0 : idle + 1;
    if (idle == MOST_IDLE_ROUNDS)
      fault = "threads poll for a value that no running block will write";
  }
}

} // namespace

Memory poisoned(size_t bytes) {
  void *memory = nullptr;
  if (posix_memalign(&memory, 256, bytes) != 0)
    abort();
  return {memset(memory, 0x7b, bytes), free};
}

std::string execute(Launch launch) {
  entry = launch.entry;
  arguments.clear();
  for (std::string &argument : launch.arguments)
    arguments.push_back(argument.data());
  machine = {{},      {},       launch.block, launch.grid, 0, nullptr, static_shared,
             barrier, exchange, poll,         fail};
  fault.clear();
  run_blocks(launch);
  return fault;
}

} // namespace standin
