// gpuprim-mpi: gpuprim-run with the ranks of an MPI job as its team.
#include "tools/cli/listing.h"
#include "tools/cli/runner.h"

#include <mpi.h>

static const Program program = {
    "gpuprim-mpi",
    "CONFIG [INPUT...]",
    "Under mpirun, runs the config with a GPU and a share of the data for each rank.",
    .flags = runner_flags,
};

// An MPI operator takes no context.
static struct {
  gpuprim_merge *merge;
  const void *job;
} merging;

// NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the type.
static void merge_states(void *lower, void *higher, int *count, MPI_Datatype *type) {
  (void)type;
  if (*count)
    merging.merge(merging.job, higher, lower);
}

// The state is one item, so MPI cannot split it; and the operator is not declared commutative, so
// states are merged in the order of the ranks.
static int combine(void *context, void *state, size_t bytes, gpuprim_merge *merge,
                   const void *job) {
  MPI_Datatype type;
  merging.merge = merge;
  merging.job = job;
  CLI_TRY(MPI_Type_contiguous((int)(bytes / sizeof(uint64_t)), MPI_UINT64_T, &type));
  CLI_TRY(MPI_Type_commit(&type));
  CLI_TRY(MPI_Allreduce(MPI_IN_PLACE, state, 1, type, *(MPI_Op *)context, MPI_COMM_WORLD));
  return MPI_Type_free(&type);
}

static int gather(void *context, const void *mine, size_t bytes, void *all) {
  (void)context;
  return MPI_Gather(mine, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE, 0, MPI_COMM_WORLD);
}

static MPI_Op merge_operator;
static gpuprim_team team = {sizeof team, .context = (void *)&merge_operator, combine, gather};
static int rank_on_machine;

static int join(void) {
  int threading, rank, ranks;
  MPI_Comm machine;
  CLI_TRY(MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &threading));
  CLI_TRY(MPI_Comm_rank(MPI_COMM_WORLD, &rank));
  CLI_TRY(MPI_Comm_size(MPI_COMM_WORLD, &ranks));
  CLI_TRY(MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine));
  CLI_TRY(MPI_Comm_rank(machine, &rank_on_machine));
  CLI_TRY(MPI_Comm_free(&machine));
  team.rank = (unsigned)rank;
  team.ranks = (unsigned)ranks;
  return MPI_Op_create(merge_states, false, &merge_operator);
}

static gpuprim_status run_share(Command *command) {
  if (runner_is_watching())
    return CLI_FAIL(GPUPRIM_INVALID, "--watch is for gpuprim-run");
  if (runner_is_listing())
    return list_inputs(command);
  CLI_TRY(cli_read_config(command));
  return runner_run(command, &(RunnerSetup){.team = &team, rank_on_machine});
}

int main(int argc, char **argv) {
  if (join() != MPI_SUCCESS) {
    fprintf(stderr, "%s: MPI does not start\n", program.name);
    return GPUPRIM_FAILED;
  }
  cli_set_rank(team.rank);
  int status = cli_main(&program, argc, argv, run_share);
  // The others may be waiting for this rank's state.
  if (status > GPUPRIM_MISMATCH && status != EXIT_CHECK_FAILED && team.ranks > 1)
    MPI_Abort(MPI_COMM_WORLD, status);
  bool ended = MPI_Op_free(&merge_operator) == MPI_SUCCESS && MPI_Finalize() == MPI_SUCCESS;
  return ended ? status : CLI_FAIL(GPUPRIM_FAILED, "MPI does not shut down");
}
