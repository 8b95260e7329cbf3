#include "tools/cli/progress.h"

#include <unistd.h>

enum { QUIET_MS = 300, INTERVAL_MS = 100 };

static void show(void *context, uint64_t bytes, uint64_t total) {
  Progress *progress = context;
  double now = cli_elapsed_ms(), done = (double)bytes;
  double seconds = 1e-3 * (now - progress->started_ms);
  if (now < progress->started_ms + QUIET_MS || now < progress->shown_ms + INTERVAL_MS || !bytes)
    return;
  progress->shown_ms = now;
  if (progress->parts > 1)
    cli_show_line("part %zu of %zu, %.2f GB", progress->part + 1, progress->parts, 1e-9 * done);
  else if (total)
    cli_show_line("%3.0f%%, %.2f of %.2f GB, %.2f GB/s, %.0f s left", 100 * done / (double)total,
                  1e-9 * done, 1e-9 * (double)total, 1e-9 * done / seconds,
                  seconds * ((double)total / done - 1));
  else
    cli_show_line("%.2f GB, %.2f GB/s", 1e-9 * done, 1e-9 * done / seconds);
}

void progress_attach(Progress *progress, gpuprim_run_options *options) {
  if (!isatty(STDERR_FILENO))
    return;
  progress->started_ms = cli_elapsed_ms();
  options->progress = show;
  options->progress_context = progress;
}
