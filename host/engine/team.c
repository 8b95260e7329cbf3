#include "host/engine/team.h"

Share team_share_of(const Team *team, unsigned rank, uint64_t count) {
  uint64_t each = count / team_ranks(team), spare = count % team_ranks(team);
  return (Share){rank * each + MIN(rank, spare), each + (rank < spare)};
}

Status team_check(const Team *team) {
  if (team->size < sizeof *team || team->rank >= team->ranks || !team->combine || !team->gather)
    return FAIL(INVALID, "a team needs its size, a rank below its ranks, and both its functions");
  return OK;
}

static Status exchanged(const Team *team, int error) {
  return error ? FAIL(FAILED, "rank %u cannot reach its team: error %d", team->rank, error) : OK;
}

Status team_combine(const Team *team, void *state, size_t bytes, gpuprim_merge *merge,
                    const void *job) {
  return team ? exchanged(team, team->combine(team->context, state, bytes, merge, job)) : OK;
}

Status team_gather(const Team *team, const void *mine, size_t bytes, void *all) {
  return exchanged(team, team->gather(team->context, mine, bytes, all));
}

static void add_words(const void *count, void *into, const void *other) {
  for (size_t i = 0; i < *(const size_t *)count; i++)
    ((uint64_t *)into)[i] += ((const uint64_t *)other)[i];
}

Status team_add(const Team *team, void *words, uint64_t count) {
  for (size_t done = 0, step; team && done < count; done += step) {
    step = MIN(count - done, MOST_EXCHANGED_BYTES / sizeof(uint64_t));
    TRY(team_combine(team, (uint64_t *)words + done, step * sizeof(uint64_t), add_words, &step));
  }
  return OK;
}

static void merge_bits(const void *job, void *state, const void *other) {
  (void)job;
  *(uint64_t *)state |= *(const uint64_t *)other;
}

Status team_unite(const Team *team, uint64_t *bits) {
  return team_combine(team, bits, sizeof *bits, merge_bits, NULL);
}

Status team_check_same(const Team *team, uint64_t value, const char *message) {
  uint64_t ones = value, zeros = ~value;
  TRY(team_unite(team, &ones));
  TRY(team_unite(team, &zeros));
  return ones & zeros ? FAIL(INVALID, "%s", message) : OK;
}
