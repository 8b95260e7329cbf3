#include "runtime/capture.h"

// The driver calls this on a thread of its own, where no call to the driver is allowed.
static void let_go(void *captures) { atomic_fetch_sub(&((Captures *)captures)->graphs, 1); }

Status captures_look(Captures *captures, CUstream stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  cuuint64_t id = 0;
  CUgraph graph = NULL;
  // The default stream cannot be captured.
  if (stream && stream != CU_STREAM_LEGACY)
    TRY(CUDA(StreamGetCaptureInfo, stream, &status, &id, &graph, NULL, NULL));
  captures->is_capturing = status == CU_STREAM_CAPTURE_STATUS_ACTIVE;
  if (!captures->is_capturing || (id == captures->latest && captures_are_alive(captures)))
    return OK;
  CUuserObject hold;
  TRY(CUDA(UserObjectCreate, &hold, captures, let_go, 1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC));
  atomic_fetch_add(&captures->graphs, 1);
  captures->latest = id;
  return CUDA(GraphRetainUserObject, graph, hold, 1, CU_GRAPH_USER_OBJECT_MOVE);
}
