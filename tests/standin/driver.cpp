// A stand-in for libcuda, at least as strict as the real one. Work on a stream is put off until
// something waits for it, so a missing wait shows. Its times only count threads.
#include "tests/standin/graphs.hpp"
#include "tests/standin/pools.hpp"

#include <dlfcn.h>
#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

namespace standin {

// ---- Devices and contexts ----

CUresult GetErrorName(CUresult, const char **name) { return give(name, "CUDA_ERROR_STAND_IN"); }
CUresult GetErrorString(CUresult error, const char **text) {
  return give(text, error == CUDA_ERROR_OUT_OF_MEMORY ? "out of memory" : "the stand-in refused");
}

CUresult Init(unsigned) {
  const char *visible = getenv("CUDA_VISIBLE_DEVICES");
  for (const Model &each : models)
    if (device_setting() == each.name && (!visible || *visible))
      model = &each;
  return model                        ? CUDA_SUCCESS
         : device_setting() == "stub" ? CUDA_ERROR_STUB_LIBRARY
                                      : CUDA_ERROR_NO_DEVICE;
}

CUresult DriverGetVersion(int *version) {
  return give(version, int(setting("STANDIN_CUDA_VERSION", 13000)));
}
CUresult DeviceGetCount(int *count) { return give(count, 1); }

CUresult DeviceGet(CUdevice *device, int index) {
  NEED(index == 0, INVALID_DEVICE);
  return give(device, 0);
}

CUresult DeviceGetName(char *name, int size, CUdevice) {
  snprintf(name, size, "stand-in %s", model->name);
  return CUDA_SUCCESS;
}

CUresult DeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice) {
  const std::map<CUdevice_attribute, int> known = {
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, model->architecture / 10},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, model->architecture % 10},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, model->kib_per_block << 10},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, model->multiprocessors},
      {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, model->l2_kib << 10},
      {CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, !setting("STANDIN_NO_POOLS")},
      {CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH, 1}};
  NEED(known.count(attribute), NOT_SUPPORTED);
  return give(value, known.at(attribute));
}

CUresult DevicePrimaryCtxRetain(CUcontext *context, CUdevice) {
  retains++;
  return give(context, &primary);
}

CUresult DevicePrimaryCtxRelease(CUdevice) {
  NEED(retains > 0, INVALID_CONTEXT);
  const size_t left = device_heap.size() + pinned_heap.size() + streams.size() + events.size() +
                      modules.size() + pools.size() + context_depth;
  if (--retains == 0 && left && !locked_out)
    return refuse(CUDA_ERROR_UNKNOWN, "leaked " + std::to_string(left) + " objects");
  return CUDA_SUCCESS;
}

CUresult CtxPushCurrent(CUcontext context) {
  NEED(context == &primary && retains > 0, INVALID_CONTEXT);
  context_depth++;
  return CUDA_SUCCESS;
}

CUresult CtxPopCurrent(CUcontext *context) {
  context_depth--;
  return give(context, &primary);
}

// ---- Modules and launches ----

CUresult ModuleLoadDataEx(CUmodule *module, const void *image, unsigned, CUjit_option *, void **) {
  const char *bytes = static_cast<const char *>(image);
  std::string object;
  if (strncmp(bytes, ELFMAG, SELFMAG) == 0) {
    NEED(device_setting() != "future", NO_BINARY_FOR_GPU);
    const auto *header = static_cast<const Elf64_Ehdr *>(image);
    object.assign(bytes, header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr));
  } else {
    for (bytes += strspn(bytes, "/"); bytes[0] && bytes[1]; bytes += 2)
      object += char(strtol(std::string(bytes, 2).c_str(), nullptr, 16));
  }
  CUmod_st loaded;
  loaded.file = memfd_create("kernel", MFD_CLOEXEC);
  NEED(write(loaded.file, object.data(), object.size()) == ssize_t(object.size()),
       OPERATING_SYSTEM);
  loaded.library = dlopen(("/proc/self/fd/" + std::to_string(loaded.file)).c_str(), RTLD_NOW);
  if (!loaded.library)
    return refuse(CUDA_ERROR_INVALID_IMAGE, dlerror());
  return give(module, &modules.emplace_back(loaded));
}

CUresult ModuleUnload(CUmodule module) {
  NEED(has(modules, module), INVALID_HANDLE);
  drain_all();
  dlclose(module->library);
  close(module->file);
  return erase(modules, module);
}

CUresult ModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
  const auto *entry = static_cast<const Entry *>(
      dlsym(module->library, (std::string("standin_entry_") + name).c_str()));
  NEED(entry, NOT_FOUND);
  NEED(*entry->static_shared_bytes <= SHARED_WITHOUT_OPT_IN, INVALID_IMAGE);
  return give(function, &module->functions.emplace_back(
                            CUfunc_st{entry, SHARED_WITHOUT_OPT_IN - *entry->static_shared_bytes}));
}

CUresult FuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int bytes) {
  NEED(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, NOT_SUPPORTED);
  const size_t shared = bytes + *function->entry->static_shared_bytes;
  const size_t opt_in_limit = model->kib_per_block << 10;
  NEED(shared <= opt_in_limit, INVALID_VALUE);
  return give(&function->dynamic_limit, size_t(bytes));
}

CUresult FuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction function) {
  const std::map<CUfunction_attribute, int> known = {
      {CU_FUNC_ATTRIBUTE_NUM_REGS, 0},
      {CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, 0},
      {CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, int(*function->entry->static_shared_bytes)},
      {CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, int(function->entry->launch_bound)}};
  NEED(known.count(attribute), NOT_SUPPORTED);
  return give(value, known.at(attribute));
}

CUresult FuncGetParamInfo(CUfunction function, size_t index, size_t *, size_t *bytes) {
  for (size_t i = 0; i <= index; i++)
    if (!function->entry->argument_bytes[i])
      return CUDA_ERROR_INVALID_VALUE;
  return give(bytes, function->entry->argument_bytes[index]);
}

int resident_each(CUfunction function, int threads, size_t dynamic) {
  const size_t reserved = (model->kib_each - model->kib_per_block) << 10;
  const size_t shared = dynamic + *function->entry->static_shared_bytes + reserved;
  return std::min({model->blocks_each, model->threads_each / threads,
                   int((model->kib_each << 10) / std::max<size_t>(shared, 1))});
}

CUresult OccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, CUfunction function, int threads,
                                                   size_t dynamic) {
  return give(blocks,
              dynamic <= function->dynamic_limit ? resident_each(function, threads, dynamic) : 0);
}

CUresult launch(CUfunction function, Index grid, Index block, unsigned shared, CUstream stream,
                void **arguments, bool cooperative) {
  NEED(volume(grid) > 0 && volume(block) > 0 && volume(block) <= function->entry->launch_bound,
       INVALID_VALUE);
  NEED(shared <= function->dynamic_limit, INVALID_VALUE);
  const unsigned resident =
      resident_each(function, int(volume(block)), shared) * model->multiprocessors;
  NEED(!cooperative || volume(grid) <= resident, COOPERATIVE_LAUNCH_TOO_LARGE);
  Launch work{function->entry, grid, block, shared, cooperative, {}};
  for (const unsigned long *bytes = function->entry->argument_bytes; *bytes; bytes++)
    work.arguments.emplace_back(static_cast<const char *>(*arguments++), *bytes);
  return enqueue(stream, [work] {
    threads_run += size_t(volume(work.grid)) * volume(work.block);
    if (const std::string fault = sticky_error ? "" : execute(work); !fault.empty())
      sticky_error = refuse(CUDA_ERROR_LAUNCH_FAILED, fault);
  });
}

CUresult LaunchKernel(CUfunction function, unsigned gx, unsigned gy, unsigned gz, unsigned bx,
                      unsigned by, unsigned bz, unsigned shared, CUstream stream, void **arguments,
                      void **) {
  return launch(function, {gx, gy, gz}, {bx, by, bz}, shared, stream, arguments, false);
}

CUresult LaunchCooperativeKernel(CUfunction function, unsigned gx, unsigned gy, unsigned gz,
                                 unsigned bx, unsigned by, unsigned bz, unsigned shared,
                                 CUstream stream, void **arguments) {
  return launch(function, {gx, gy, gz}, {bx, by, bz}, shared, stream, arguments, true);
}

// ---- Memory, streams and events ----

CUresult MemAlloc(CUdeviceptr *address, size_t bytes) {
  return allocate(device_heap, bytes, address);
}
CUresult MemFree(CUdeviceptr address) { return release(device_heap, address); }
CUresult MemFreeHost(void *memory) { return release(pinned_heap, device_address(memory)); }

CUresult MemHostAlloc(void **memory, size_t bytes, unsigned) {
  CUdeviceptr address;
  const CUresult result = allocate(pinned_heap, bytes, &address);
  return result ? result : give(memory, reinterpret_cast<void *>(address));
}

// Pageable memory is read before the call returns; pinned memory when the copy runs.
CUresult MemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t bytes, CUstream stream) {
  NEED(holds(device_heap, to, bytes), INVALID_VALUE);
  const bool pinned = holds(pinned_heap, device_address(from), bytes);
  const std::string staged(static_cast<const char *>(from), pinned ? 0 : bytes);
  return enqueue(
      stream, [=] { memcpy(reinterpret_cast<void *>(to), pinned ? from : staged.data(), bytes); });
}

CUresult MemcpyDtoHAsync(void *to, CUdeviceptr from, size_t bytes, CUstream stream) {
  NEED(holds(device_heap, from, bytes), INVALID_VALUE);
  const CUresult result = enqueue(stream, [=] {
    memcpy(to, reinterpret_cast<void *>(from), bytes);
    *static_cast<char *>(to) ^= char(setting("STANDIN_FLIP_BITS"));
  });
  return holds(pinned_heap, device_address(to), bytes) ? result : drain(stream);
}

CUresult MemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  NEED(holds(device_heap, to, bytes) && holds(device_heap, from, bytes), INVALID_VALUE);
  return enqueue(
      stream, [=] { memcpy(reinterpret_cast<void *>(to), reinterpret_cast<void *>(from), bytes); });
}

CUresult MemsetD8Async(CUdeviceptr to, unsigned char value, size_t bytes, CUstream stream) {
  NEED(holds(device_heap, to, bytes), INVALID_VALUE);
  return enqueue(stream, [=] { memset(reinterpret_cast<void *>(to), value, bytes); });
}

CUresult StreamCreate(CUstream *stream, unsigned) { return give(stream, &streams.emplace_back()); }

CUresult StreamSynchronize(CUstream stream) {
  NEED(!stream || has(streams, stream), INVALID_HANDLE);
  NEED(!stream || !stream->captured, STREAM_CAPTURE_UNSUPPORTED);
  return drain(stream);
}

CUresult CtxSynchronize() {
  NEED(!any_stream_is_captured(), STREAM_CAPTURE_UNSUPPORTED);
  drain_all();
  return CUDA_SUCCESS;
}

CUresult StreamQuery(CUstream stream) {
  return (stream ? stream : &default_stream)->queue.empty() ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult StreamDestroy(CUstream stream) {
  drain_all();
  return erase(streams, stream);
}

CUresult EventCreate(CUevent *event, unsigned flags) {
  return give(event, &events.emplace_back(CUevent_st{nullptr, !(flags & CU_EVENT_DISABLE_TIMING)}));
}

CUresult EventDestroy(CUevent event) {
  drain_all();
  return erase(events, event);
}

CUresult EventSynchronize(CUevent event) {
  NEED(has(events, event), INVALID_HANDLE);
  return event->pending_on ? drain(event->pending_on, event) : sticky_error;
}

CUresult EventRecord(CUevent event, CUstream stream) {
  NEED(has(events, event), INVALID_HANDLE);
  EventSynchronize(event);
  *event = {stream ? stream : &default_stream, event->timed, event->records + 1};
  return enqueue(stream, [event] { event->pending_on = nullptr, event->time = threads_run; });
}

// The wait is for the latest record. One that has been replaced has run, as EventRecord sees to.
CUresult StreamWaitEvent(CUstream stream, CUevent event, unsigned) {
  NEED(has(events, event), INVALID_HANDLE);
  return enqueue(stream, [event, awaited = event->records] {
    if (event->records == awaited && event->pending_on)
      drain(event->pending_on, event);
  });
}

CUresult EventElapsedTime(float *milliseconds, CUevent start, CUevent stop) {
  NEED(start->timed && stop->timed && start->records && stop->records, INVALID_HANDLE);
  NEED(!start->pending_on && !stop->pending_on, NOT_READY);
  return give(milliseconds, 1e-6F * float(stop->time - start->time));
}

// ---- The way in ----

bool is_any(const std::string &name, std::initializer_list<const char *> parts) {
  return std::any_of(parts.begin(), parts.end(),
                     [&](const char *part) { return name.find(part) != std::string::npos; });
}

template <class Call> CUresult guarded(const char *name, Call call) {
  const std::lock_guard<std::mutex> held(lock);
  if (is_any(name, {"GetError"}))
    return call();
  NEED(model || is_any(name, {"Init", "Version"}), NOT_INITIALIZED);
  NEED(context_depth > 0 || is_any(name, {"Init", "Version", "Device", "Push"}), INVALID_CONTEXT);
  const bool fails = failure.strikes(name);
  locked_out = fails ? is_any(name, {"Push", "Exchange"}) : locked_out && !is_any(name, {"Unload"});
  // A release that fails still releases, so that any leak left is the caller's.
  const bool runs = !fails || is_any(name, {"Free", "Destroy", "Unload", "Release", "Pop"});
  const CUresult result = runs ? call() : CUDA_SUCCESS;
  return fails ? CUDA_ERROR_UNKNOWN : result;
}

struct Export {
  const char *name;
  int version;
  void *function;
};

#define EXPORT(name, version)                                                                      \
  {"cu" #name, version, reinterpret_cast<void *>(PFN_cu##name##_v##version([](auto... arguments) { \
     return guarded("cu" #name, [&] { return name(arguments...); });                               \
   }))},
const Export exports[] = {DRIVER_FUNCTIONS(EXPORT)};

struct AtExit {
  ~AtExit() {
    if (retains)
      refuse(CUDA_SUCCESS, "leaked the context");
  }
} at_exit;

} // namespace standin

// As in the driver, a function that is not there is a success, and NULL.
extern "C" __attribute__((visibility("default"))) CUresult
cuGetProcAddress_v2(const char *symbol, void **pfn, int cudaVersion, cuuint64_t,
                    CUdriverProcAddressQueryResult *) {
  *pfn = nullptr;
  for (const standin::Export &each : standin::exports)
    if (strcmp(symbol, each.name) == 0 && cudaVersion == each.version &&
        (standin::device_setting() != "old" || cudaVersion < 11000))
      *pfn = each.function;
  return standin::failure.strikes("cuGetProcAddress") ? CUDA_ERROR_UNKNOWN : CUDA_SUCCESS;
}

// The tests and the Python package call these by name.
#define BY_NAME(name, parameters, ...)                                                             \
  extern "C" __attribute__((visibility("default"))) CUresult name parameters {                     \
    using namespace standin;                                                                       \
    const std::lock_guard<std::mutex> held(lock);                                                  \
    return __VA_ARGS__;                                                                            \
  }
BY_NAME(cuMemGetInfo, (size_t * free, size_t *total), *total = bytes_free({}),
        give(free, bytes_free(device_heap)))
BY_NAME(cuThreadExchangeStreamCaptureMode, (CUstreamCaptureMode * mode),
        ThreadExchangeStreamCaptureMode(mode))
BY_NAME(cuStreamQuery, (CUstream hStream), StreamQuery(hStream))
BY_NAME(cuStreamBeginCapture, (CUstream hStream, CUstreamCaptureMode mode),
        StreamBeginCapture(hStream, mode))
BY_NAME(cuStreamEndCapture, (CUstream hStream, CUgraph *phGraph),
        StreamEndCapture(hStream, phGraph))
BY_NAME(cuGraphInstantiateWithFlags,
        (CUgraphExec * phGraphExec, CUgraph hGraph, unsigned long long),
        GraphInstantiate(phGraphExec, hGraph))
BY_NAME(cuGraphLaunch, (CUgraphExec hGraphExec, CUstream hStream), GraphLaunch(hGraphExec, hStream))
BY_NAME(cuGraphExecDestroy, (CUgraphExec hGraphExec), GraphDestroy(hGraphExec))
BY_NAME(cuGraphDestroy, (CUgraph hGraph), GraphDestroy(hGraph))
