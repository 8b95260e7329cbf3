// What the stand-in driver's calls share: the device, its memory, and the queues of its streams.
#ifndef GPUPRIM_TESTS_STANDIN_STATE_HPP
#define GPUPRIM_TESTS_STANDIN_STATE_HPP

#include "tests/standin/environment.hpp"
#include "tests/standin/executor.hpp"

extern "C" {
#include "runtime/driver.h"
}

#include <algorithm>
#include <cstring>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>

struct CUctx_st {};
struct CUgraph_st {
  std::deque<std::function<void()>> work;
  std::list<std::shared_ptr<void>> user_objects;
};
struct CUstream_st {
  std::deque<std::function<void()>> queue;
  CUgraph captured = nullptr; // takes the work instead
  cuuint64_t capture_id = 0;
};
struct CUevent_st {
  CUstream pending_on = nullptr;
  bool timed = false;
  unsigned long records = 0;
  size_t time = 0;
};
struct CUfunc_st {
  const standin::Entry *entry;
  size_t dynamic_limit;
};
struct CUmod_st {
  int file = -1;
  void *library = nullptr;
  std::list<CUfunc_st> functions;
};

namespace standin {

struct Model {
  const char *name;
  int architecture, multiprocessors, threads_each, blocks_each, kib_each, kib_per_block, l2_kib;
};
// "future" is newer than the stand-in NVRTC, and so takes PTX.
const Model models[] = {{"hopper", 90, 132, 2048, 32, 228, 227, 50 << 10},
                        {"small-hopper", 90, 9, 2048, 32, 228, 227, 1 << 10},
                        {"turing", 75, 6, 1024, 16, 64, 64, 1 << 10},
                        {"future", 130, 2, 1536, 24, 100, 99, 1 << 10}};
constexpr size_t SHARED_WITHOUT_OPT_IN = 48 << 10;

inline std::string device_setting() {
  const char *name = getenv("STANDIN_DEVICE");
  return name ? name : "hopper";
}

struct Allocation {
  Memory memory;
  size_t bytes;
};
using Heap = std::map<CUdeviceptr, Allocation>;

inline std::mutex lock;
inline Failure failure{"STANDIN_FAIL_CALL"};
inline const Model *model;
inline CUctx_st primary;
inline thread_local unsigned context_depth;
inline unsigned retains;
inline bool locked_out; // entering the context failed, and no plan has been freed since
inline CUresult sticky_error;
inline size_t threads_run; // its clock: a thread takes a nanosecond
inline Heap device_heap, pinned_heap;
inline CUstream_st default_stream;
inline std::list<CUstream_st> streams;
inline std::list<CUevent_st> events;
inline std::list<CUmod_st> modules;

inline CUresult refuse(CUresult result, const std::string &why) {
  fprintf(stderr, "stand-in: %s\n", why.c_str());
  return result;
}
#define NEED(fact, result)                                                                         \
  if (!(fact))                                                                                     \
  return refuse(CUDA_ERROR_##result, "needed: " #fact)

template <class T> CUresult give(T *to, T value) {
  *to = value;
  return CUDA_SUCCESS;
}

template <class T> bool has(const std::list<T> &all, const T *one) {
  return std::any_of(all.begin(), all.end(), [&](const T &each) { return &each == one; });
}

template <class T> CUresult erase(std::list<T> &all, const T *one) {
  NEED(has(all, one), INVALID_HANDLE);
  all.remove_if([&](const T &each) { return &each == one; });
  return CUDA_SUCCESS;
}

inline bool holds(const Heap &heap, CUdeviceptr address, size_t bytes) {
  auto after = heap.upper_bound(address);
  return after != heap.begin() && (--after, address + bytes <= after->first + after->second.bytes);
}

inline CUresult drain(CUstream stream, const CUevent_st *until = nullptr) {
  auto &queue = (stream ? stream : &default_stream)->queue;
  for (; !queue.empty() && (!until || until->pending_on); queue.pop_front())
    queue.front()();
  return sticky_error;
}

inline bool any_stream_is_captured() {
  return std::any_of(streams.begin(), streams.end(),
                     [](const CUstream_st &each) { return each.captured; });
}

inline void drain_all() {
  drain(nullptr);
  for (CUstream_st &stream : streams)
    drain(&stream);
}

inline CUresult enqueue(CUstream stream, std::function<void()> work) {
  NEED(!stream || has(streams, stream), INVALID_HANDLE);
  stream = stream ? stream : &default_stream;
  (stream->captured ? stream->captured->work : stream->queue).push_back(std::move(work));
  return sticky_error;
}

inline size_t bytes_free(const Heap &heap) {
  size_t left = setting("STANDIN_MEMORY_MIB", 6 << 10) << 20;
  for (const auto &each : heap)
    left -= each.second.bytes;
  return left;
}

inline CUresult allocate(Heap &heap, size_t bytes, CUdeviceptr *address) {
  NEED(bytes > 0, INVALID_VALUE);
  if (bytes > bytes_free(heap))
    return CUDA_ERROR_OUT_OF_MEMORY;
  Memory memory = poisoned(bytes);
  *address = device_address(memory.get());
  heap.emplace(*address, Allocation{std::move(memory), bytes});
  return CUDA_SUCCESS;
}

inline CUresult release(Heap &heap, CUdeviceptr address) {
  drain_all();
  NEED(heap.erase(address), INVALID_VALUE);
  return CUDA_SUCCESS;
}

} // namespace standin

#endif
