// gpuprim-mpi gives what one process gives. Skipped where MPI is not installed.
#include "tests/support/backend.h"
#include "tests/support/shell.h"

#include <math.h>

// Open MPI leaks by design, and objects to root and to more ranks than cores.
#define MPIRUN                                                                                     \
  "ASAN_OPTIONS=detect_leaks=0 OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 "         \
  "OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe "      \
  "OMPI_MCA_odls_base_sigkill_timeout=0 timeout 200 mpirun "

static const char *arguments_for(const char *config, const char *more) {
  if (shell("command -v mpirun && command -v gpuprim-mpi").status != 0)
    skip();
  return format("\"$ROOT/config/%s.ini\" --backend %s --json %s", config, backend_name(), more);
}

static void check_same(int ranks, const char *arguments) {
  const cJSON *alone = shell_json(format("gpuprim-run %s -o alone.csv", arguments));
  const cJSON *team =
      shell_json(format(MPIRUN "-n %d gpuprim-mpi %s --verify -o team.csv", ranks, arguments));
  assert_string_equal(json_at(team, "ranks"), format("%d", ranks));
  assert_string_equal(json_at(team, "n"), json_at(alone, "n"));
  assert_string_equal(read_text("team.csv"), read_text("alone.csv"));
}

TEST(exact_statistics_for_1_2_3_and_7_ranks) {
  enum { COUNT = 1001 };
  double values[COUNT];
  for (int i = 0; i < COUNT; i++)
    values[i] = i % 300 == 299 ? 1e60 : ldexp(random_share() - 0.5, (int)(random_bits() % 190));
  write_bytes("x.bin", values, sizeof values);
  const char *arguments = arguments_for(
      "stats", "x.bin x.bin --set input.type=f64 --set reduce.ops=sum,mean,min,argmin,argmax");
  static const int sizes[] = {1, 2, 3, 7};
  EACH(ranks, sizes) { check_same(*ranks, arguments); }
}

TEST(a_found_range_and_channels_span_the_ranks) {
  check_same(3, arguments_for("capture", "--n 1000 --set histogram.range=auto "
                                         "--set histogram.bins=9 --set histogram.channels=2"));
}

TEST(groups_may_span_the_ranks) {
  static const char *const works[] = {"--set reduce.axis=0", "--set reduce.axis=2",
                                      "--set reduce.block=40,2"};
  EACH(work, works) {
    if (is_sampled((size_t)(work - works) + 1))
      check_same(4,
                 arguments_for(
                     "stats",
                     format("--n 1050 --set 'input.shape=3, 70, 5' --set reduce.ops=sum,argmax %s",
                            *work)));
  }
  if (!backend() || is_exhaustive())
    check_same(3, arguments_for("capture", "--n 1000 --set histogram.range=auto --set "
                                           "histogram.bins=9 --set histogram.block=300"));
}

TEST(text_is_shared_even_if_a_rank_gets_none) {
  write_text("x.csv", "v\n3\n1\n");
  check_same(3, arguments_for("count3", "x.csv"));
}

TEST(points_and_integrals_are_shared) {
  check_same(3, arguments_for("sobol", "--vectors 100 --dimensions 3 --set input.chunk=100 "
                                       "--set sobol.layout=dimension_major"));
  const char *arguments =
      arguments_for("keister", "--set integrate.points=256 --set integrate.max_points=512");
  const char *path = "result/estimate";
  double alone = strtod(json_at(shell_json(format("gpuprim-run %s", arguments)), path), NULL);
  double team =
      strtod(json_at(shell_json(format(MPIRUN "-n 3 gpuprim-mpi %s", arguments)), path), NULL);
  assert_true(fabs(team - alone) <= 1e-13 * fabs(alone));
}

TEST(a_failing_rank_ends_the_job_with_its_message) {
  write_text("x.bin", "abcd");
  write_text("y.bin", "ab");
  const char *arguments = arguments_for("capture", "");
  const char *job =
      format(MPIRUN "-n 1 gpuprim-mpi %s x.bin : -n 1 gpuprim-mpi %s", arguments, arguments);
  assert_fails(shell(format("%s gone.bin", job)), 2, "rank 1: gone.bin: cannot read");
  assert_fails(shell(format("%s y.bin", job)), 2, "differ in length");
}
