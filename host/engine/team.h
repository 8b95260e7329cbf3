// Processes that share one run. A NULL team is one process.
#ifndef GPUPRIM_HOST_ENGINE_TEAM_H
#define GPUPRIM_HOST_ENGINE_TEAM_H

#include "host/gpuprim.h"
#include "runtime/error.h"

typedef gpuprim_team Team;

enum { MOST_EXCHANGED_BYTES = 64 << 20 }; // at once, of what can be cut

typedef struct {
  uint64_t first, count;
} Share;

// A rank's run of `count` items. The shares stand in the order of the ranks.
Share team_share_of(const Team *team, unsigned rank, uint64_t count);
static inline Share team_share(const Team *team, uint64_t count) {
  return team_share_of(team, team ? team->rank : 0, count);
}
static inline unsigned team_ranks(const Team *team) { return team ? team->ranks : 1; }

Status team_check(const Team *team);
Status team_combine(const Team *team, void *state, size_t bytes, gpuprim_merge *merge,
                    const void *job);
// Gives every rank the sums of all their words.
Status team_add(const Team *team, void *words, uint64_t count);
// Sets in every rank the bits that any has set.
Status team_unite(const Team *team, uint64_t *bits);
// INVALID with this message unless all ranks have one `value`.
Status team_check_same(const Team *team, uint64_t value, const char *message);
Status team_gather(const Team *team, const void *mine, size_t bytes, void *all);

#endif
