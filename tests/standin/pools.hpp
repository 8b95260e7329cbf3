// The stand-in's memory pools. A block that is freed on a stream can be reused on that stream at
// once.
#ifndef GPUPRIM_TESTS_STANDIN_POOLS_HPP
#define GPUPRIM_TESTS_STANDIN_POOLS_HPP

#include "tests/standin/state.hpp"

struct CUmemPoolHandle_st {};

namespace standin {

struct PoolBlock {
  CUdeviceptr address;
  size_t bytes;
  CUstream stream;
  bool is_lent;
  unsigned pending_frees;
};

inline std::list<CUmemPoolHandle_st> pools;
inline std::list<PoolBlock> pool_blocks;

inline CUresult MemPoolCreate(CUmemoryPool *pool, const CUmemPoolProps *) {
  return give(pool, &pools.emplace_back());
}

inline CUresult MemPoolSetAttribute(CUmemoryPool pool, CUmemPool_attribute, void *) {
  NEED(has(pools, pool), INVALID_HANDLE);
  return CUDA_SUCCESS;
}

inline CUresult MemPoolTrimTo(CUmemoryPool pool, size_t) {
  NEED(has(pools, pool), INVALID_HANDLE);
  pool_blocks.remove_if([](const PoolBlock &block) {
    return !block.is_lent && !block.pending_frees && device_heap.erase(block.address);
  });
  return CUDA_SUCCESS;
}

inline CUresult MemPoolDestroy(CUmemoryPool pool) {
  drain_all();
  MemPoolTrimTo(pool, 0);
  return erase(pools, pool);
}

// Only a block of the very size is reused, so that a sanitizer sees any access past its end.
inline CUresult MemAllocFromPoolAsync(CUdeviceptr *address, size_t bytes, CUmemoryPool pool,
                                      CUstream stream) {
  NEED(!stream || !stream->captured, NOT_SUPPORTED);
  for (PoolBlock &block : pool_blocks)
    if (!block.is_lent && block.bytes == bytes &&
        (block.stream == stream || !block.pending_frees)) {
      block.is_lent = true;
      return give(address, block.address);
    }
  MemPoolTrimTo(pool, 0);
  const CUresult result = allocate(device_heap, bytes, address);
  if (!result)
    pool_blocks.push_back({*address, bytes, stream, true, 0});
  return result;
}

inline CUresult MemFreeAsync(CUdeviceptr address, CUstream stream) {
  const auto block = std::find_if(pool_blocks.begin(), pool_blocks.end(),
                                  [&](const PoolBlock &each) { return each.address == address; });
  NEED(block != pool_blocks.end() && block->is_lent, INVALID_VALUE);
  *block = {address, block->bytes, stream, false, block->pending_frees + 1};
  return enqueue(stream, [block] {
    memset(reinterpret_cast<void *>(block->address), 0xa5, block->bytes);
    block->pending_frees--;
  });
}

} // namespace standin

#endif
