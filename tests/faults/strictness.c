// The stand-ins catch what they are there to catch. Each case runs in a child, which it may kill.
#include "runtime/kernel.h"
#include "tests/support/harness.h"

#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 64, WORDS = 256 };

typedef struct {
  const char *body; // of a kernel that has `unsigned *out`, and `t` for threadIdx.x
  unsigned blocks, shared_bytes;
  bool cooperative;
  void (*misuse)(Kernel *kernel); // done just before the launch
} Trial;

static Status launch_and_print(const Trial *trial) {
  static Device device;
  static Kernel kernel = {.name = "trial", .block_threads = THREADS};
  static unsigned words[WORDS];
  void *out;
  kernel.source =
      format("extern \"C\" __global__ void trial(unsigned *out) { unsigned t = threadIdx.x;\n%s }",
             trial->body);
  kernel.shared_bytes = trial->shared_bytes;
  kernel.cooperative = trial->cooperative;
  TRY(device_open(&device, 0));
  TRY(device_enter(&device));
  TRY(kernel_obtain(&kernel, &device));
  TRY(kernel_load(&kernel, &device));
  TRY(memory_allocate(&device, sizeof words, &out));
  TRY(CUDA(MemsetD8Async, device_address(out), 0, sizeof words / 2, NULL));
  if (trial->misuse)
    trial->misuse(&kernel);
  TRY(kernel_launch(&kernel, trial->blocks, NULL, (void *[]){&out}));
  TRY(CUDA(MemcpyDtoHAsync, words, device_address(out), sizeof words, NULL));
  fprintf(stderr, "out: %x %x %x %x.\n", words[0], words[1], words[2], words[3]);
  TRY(device_leave(&device, OK));
  return device_close(&device, OK);
}

// What the child says.
static const char *attempt(Trial trial) {
  int status;
  assert_int_equal(fflush(NULL), 0);
  pid_t child = fork();
  if (child == 0) {
    if (freopen("said", "w", stderr) && !setvbuf(stderr, NULL, _IONBF, 0) &&
        launch_and_print(&trial) != OK)
      fputs(error_message(), stderr);
    _exit(0);
  }
  assert_int_equal(waitpid(child, &status, 0), child);
  return read_text("said");
}

#define ATTEMPT(...) attempt((Trial){.body = __VA_ARGS__})

TEST(warps_shuffle_and_vote) {
  assert_contains(
      ATTEMPT("unsigned a = __shfl_xor_sync(~0U, t, 5), b = __shfl_down_sync(~0U, t, 31),"
              "c = __ballot_sync(~0U, t % 4 == 1), d = __syncthreads_or(t == 7);"
              "if (t == 33) out[0] = a, out[1] = b, out[2] = c, out[3] = d;"),
      "out: 24 21 22222222 1.");
}

TEST(fresh_memory_is_poison) {
  assert_contains(ATTEMPT("__shared__ unsigned fixed[2]; extern __shared__ unsigned sized[];"
                          "out[0] = fixed[1], out[1] = sized[0], out[2] = out[255];",
                          .shared_bytes = 4),
                  "out: 7b7b7b7b 7b7b7b7b 7b7b7b7b 0.");
}

TEST(a_missing_barrier_shows) {
  static const char body[] = "__shared__ unsigned s[64]; s[t] = 1; %s atomicAdd(out, s[63 - t]);";
  assert_contains(ATTEMPT(format(body, "__syncthreads();")), "out: 40 ");
  const char *said = ATTEMPT(format(body, ""));
  assert_contains(said, "out: ");
  assert_null(strstr(said, "out: 40 "));
}

TEST(divergence_is_reported) {
  assert_contains(ATTEMPT("if (t) __syncthreads();"), "not all threads reach the barrier");
  assert_contains(ATTEMPT("if (t) __syncthreads();\nelse __syncthreads();"), "different barriers");
  assert_contains(ATTEMPT("if (t) __syncwarp();"), "not all lanes");
}

TEST(overruns_reach_asan) {
  assert_contains(ATTEMPT("out[193 + t] = 0;"), "heap-buffer-overflow");
  assert_contains(ATTEMPT("extern __shared__ char s[]; s[t] = 0;", .shared_bytes = 63),
                  "heap-buffer-overflow");
  assert_contains(ATTEMPT("__shared__ char s[63]; s[t] = 0;"), "out of bounds");
}

TEST(blocks_meet_only_in_a_cooperative_launch) {
  const char *body = "if (!t) { atomicAdd(out, 1U); while (load_acquire(out) < gridDim.x) {} }";
  assert_contains(ATTEMPT(body, .blocks = 132, .cooperative = true), "out: 84 ");
  assert_contains(ATTEMPT(body, .blocks = 2), "no running block will write");
}

// Each block waits for the one before it, by its index or by a ticket.
TEST(a_chain_of_blocks_needs_tickets) {
  static const char body[] = "if (t) return; unsigned own = %s;"
                             "while (load_acquire(out) < own) {} out[0] = own + 1;";
  setenv("STANDIN_RESIDENT", "4", 1);
  assert_contains(ATTEMPT(format(body, "atomicAdd(out + 1, 1U)"), .blocks = 100), "out: 64 64 ");
  assert_contains(ATTEMPT(format(body, "blockIdx.x"), .blocks = 4), "out: 4 ");
  assert_contains(ATTEMPT(format(body, "blockIdx.x"), .blocks = 100),
                  "no running block will write");
  unsetenv("STANDIN_RESIDENT");
}

TEST(blocks_run_in_a_seeded_order) {
  const char *body = "if (!t) out[atomicAdd(out + 127, 1U)] = blockIdx.x;";
  const char *first = ATTEMPT(body, .blocks = 100);
  assert_null(strstr(first, "out: 0 1 2 3."));
  assert_string_equal(ATTEMPT(body, .blocks = 100), first);
  setenv("STANDIN_SEED", "77", 1);
  assert_string_not_equal(ATTEMPT(body, .blocks = 100), first);
  unsetenv("STANDIN_SEED");
}

static void one_block_more(Kernel *kernel) { kernel->grid_limit++; }
static void one_byte_more(Kernel *kernel) { kernel->shared_bytes++; }
static void leave_the_context(Kernel *kernel) {
  (void)kernel;
  assert_ok(CUDA(CtxPopCurrent, &(CUcontext){0}));
}

TEST(the_driver_s_limits_hold) {
  assert_contains(ATTEMPT("", .blocks = ~0U, .cooperative = true, .misuse = one_block_more),
                  "<= resident");
  assert_contains(ATTEMPT("", .shared_bytes = 50000, .misuse = one_byte_more), "dynamic_limit");
  assert_contains(ATTEMPT("__shared__ char s[2]; *s = 0;", .shared_bytes = (227 << 10) - 1),
                  "opt_in_limit");
  assert_contains(ATTEMPT("", .misuse = leave_the_context), "context_depth > 0");
  assert_contains(ATTEMPT(""), "leaked 2 objects");
}
