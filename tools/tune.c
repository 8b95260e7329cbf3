// gpuprim-tune: searches for a config's fastest right settings.
#include "tools/tune/schedule.h"
#include "tools/tune/standings.h"

static struct { const char *budget, *write, *all; } flags = {.budget = "25"};

static const Program program = {
    "gpuprim-tune",
    "CONFIG [INPUT...]",
    "Checks and times the candidates of [search], or a built-in primitive's own, and ranks them.\n"
    "A built-in's winner is remembered, and becomes what auto means for such work on this GPU.",
    .flags =
        (const Flag[]){
            {"budget", "SECONDS", "the time it may take; default 25", .value = &flags.budget},
            {"write", NULL, "put the winning values in CONFIG, keeping all else",
             .value = &flags.write},
            {"all", NULL, "list every candidate that was tried", .value = &flags.all},
            {0},
        },
};

static gpuprim_status explain_no_winner(const Contest *contest) {
  const Entrant *best = contest->ranking[0];
  if (best->verdict == UNTRIED)
    return CLI_FAIL(GPUPRIM_INVALID, "no candidate was timed in %s s: raise --budget",
                    flags.budget);
  cli_say_error(best->message ? best->message : "");
  cli_say("none of the %zu candidates that were tried is right", contest->tried);
  return best->verdict == WRONG     ? GPUPRIM_MISMATCH
         : best->verdict == REFUSED ? GPUPRIM_INVALID
                                    : GPUPRIM_FAILED;
}

static gpuprim_status keep_winner(const Command *command, Standings *standings) {
  const Contest *contest = standings->contest;
  size_t winner = (size_t)(standings->decision.winner - contest->entrants);
  if (gpuprim_search_remember(contest->search, winner, &standings->record) != GPUPRIM_OK)
    cli_say("warning: %s", gpuprim_error_message());
  if (!flags.write || !winner)
    return GPUPRIM_OK;
  standings->written = command->config_path;
  return cli_check(GPUPRIM_OK, gpuprim_search_write(contest->search, winner));
}

static gpuprim_status conclude(const Command *command, Contest *contest) {
  cli_warn(contest->info.warning);
  Standings standings = {contest, contest_decide(contest), .shows_all = flags.all};
  gpuprim_status status =
      standings.decision.winner ? keep_winner(command, &standings) : explain_no_winner(contest);
  if (command->json)
    CLI_TRY(standings_json(command->out, &standings));
  else
    standings_print(command->out, &standings);
  return status;
}

// A fault in the config is reported as one, also where there is no GPU.
static gpuprim_status check_config(const Command *command) {
  Contest contest;
  return contest_close(
      &contest,
      contest_open(&contest, command, &(gpuprim_device_info){.size = sizeof(gpuprim_device_info)}));
}

static gpuprim_status tune(Command *command) {
  double budget;
  CLI_TRY(cli_number("budget", flags.budget, &budget));
  CLI_TRY(cli_read_config(command));
  CLI_TRY(check_config(command));
  Contest contest = {0};
  gpuprim_status status = schedule_run(&contest, command, 1e3 * budget);
  return contest_close(&contest, status == GPUPRIM_OK ? conclude(command, &contest) : status);
}

int main(int argc, char **argv) { return cli_main(&program, argc, argv, tune); }
