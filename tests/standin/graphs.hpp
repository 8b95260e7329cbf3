// The stand-in's graphs. One is the list of the work that a stream was given while it was captured.
#ifndef GPUPRIM_TESTS_STANDIN_GRAPHS_HPP
#define GPUPRIM_TESTS_STANDIN_GRAPHS_HPP

#include "tests/standin/state.hpp"

struct CUuserObject_st {
  std::shared_ptr<void> reference;
};
struct CUgraphExec_st : CUgraph_st {};

namespace standin {

inline CUresult StreamBeginCapture(CUstream stream, CUstreamCaptureMode) {
  static cuuint64_t captures;
  NEED(has(streams, stream) && !stream->captured, ILLEGAL_STATE);
  stream->captured = new CUgraph_st;
  stream->capture_id = ++captures;
  return CUDA_SUCCESS;
}

inline CUresult StreamEndCapture(CUstream stream, CUgraph *graph) {
  NEED(has(streams, stream) && stream->captured, ILLEGAL_STATE);
  *graph = stream->captured;
  stream->captured = nullptr;
  return CUDA_SUCCESS;
}

inline CUresult StreamGetCaptureInfo(CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id,
                                     CUgraph *graph, const CUgraphNode **, size_t *) {
  NEED(has(streams, stream), INVALID_HANDLE);
  *id = stream->capture_id;
  *graph = stream->captured;
  return give(status, *graph ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE);
}

inline CUresult ThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
  thread_local CUstreamCaptureMode current = CU_STREAM_CAPTURE_MODE_GLOBAL;
  std::swap(*mode, current);
  return CUDA_SUCCESS;
}

inline CUresult UserObjectCreate(CUuserObject *object, void *pointer, CUhostFn destroy, unsigned,
                                 unsigned) {
  return give(object, new CUuserObject_st{{pointer, destroy}});
}

inline CUresult GraphRetainUserObject(CUgraph graph, CUuserObject object, unsigned,
                                      unsigned flags) {
  NEED(flags == CU_GRAPH_USER_OBJECT_MOVE, NOT_SUPPORTED);
  graph->user_objects.push_back(object->reference);
  delete object;
  return CUDA_SUCCESS;
}

inline CUresult GraphInstantiate(CUgraphExec *executable, CUgraph graph) {
  return give(executable, new CUgraphExec_st{*graph});
}

inline CUresult GraphLaunch(CUgraphExec executable, CUstream stream) {
  return enqueue(stream, [graph = *executable] {
    for (const auto &work : graph.work)
      work();
  });
}

template <class Graph> CUresult GraphDestroy(Graph *graph) {
  delete graph;
  return CUDA_SUCCESS;
}

} // namespace standin

#endif
