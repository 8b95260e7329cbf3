#include "tools/tune/schedule.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

enum { MOST_COMPILERS = 32, LEAST_PATIENCE_MS = 2000, TICK_MS = 100, LOG_EVERY_MS = 3000 };

typedef enum { STARTING, PREPARING, IDLE, TRYING } TimerState;

typedef struct {
  Contest *contest;
  const Command *command;
  double budget_ms;
  Child timer, compilers[MOST_COMPILERS];
  size_t compiler_count;
  TimerState state;
  double asked_ms, longest_ms; // of a trial that was right; 0 before the first
  double right_ms;             // all those together
  size_t right_count;
  double fastest_us, shown_ms;
} Schedule;

static Verdict verdict_of(gpuprim_status status) {
  return status == GPUPRIM_OK         ? RIGHT
         : status == GPUPRIM_MISMATCH ? WRONG
         : status == GPUPRIM_INVALID  ? REFUSED
                                      : FAULTED;
}

static void show_progress(Schedule *schedule) {
  double now = cli_elapsed_ms();
  bool on_terminal = isatty(STDERR_FILENO);
  if (now < schedule->shown_ms + (on_terminal ? TICK_MS : LOG_EVERY_MS))
    return;
  schedule->shown_ms = now;
  char fastest[64] = "";
  if (schedule->right_count)
    snprintf(fastest, sizeof fastest, "; the fastest takes %.1f us", schedule->fastest_us);
  (on_terminal ? cli_show_line : cli_say)("%.0f of %.0f s, %zu of %zu candidates%s", now / 1e3,
                                          schedule->budget_ms / 1e3, schedule->contest->tried,
                                          schedule->contest->count, fastest);
}

static gpuprim_status restart_timer(Schedule *schedule) {
  child_stop(&schedule->timer);
  schedule->state = STARTING;
  return child_start_timer(&schedule->timer, schedule->command);
}

static gpuprim_status hear_timer(Schedule *schedule, Reply *reply) {
  child_hear(&schedule->timer, reply);
  if (schedule->state != TRYING && reply->status != GPUPRIM_OK) {
    cli_say_error(reply->message);
    return reply->status;
  }
  if (schedule->state != TRYING) {
    schedule->state = schedule->state == STARTING ? PREPARING : IDLE;
    return GPUPRIM_OK;
  }
  Contest *contest = schedule->contest;
  contest_record(contest, &contest->entrants[schedule->timer.candidate], verdict_of(reply->status),
                 reply);
  schedule->state = IDLE;
  if (reply->status == GPUPRIM_OK) {
    double taken = cli_elapsed_ms() - schedule->asked_ms, us = reply->trial.kernel_us;
    schedule->longest_ms = fmax(schedule->longest_ms, taken);
    schedule->right_ms += taken;
    schedule->fastest_us = schedule->right_count++ ? fmin(schedule->fastest_us, us) : us;
  }
  return reply->status >= GPUPRIM_FAILED ? restart_timer(schedule) : GPUPRIM_OK;
}

static gpuprim_status give_up_if_hung(Schedule *schedule) {
  double patience = fmax(LEAST_PATIENCE_MS, schedule->right_count ? 3 * schedule->longest_ms
                                                                  : schedule->budget_ms / 4);
  if (schedule->state != TRYING || cli_elapsed_ms() < schedule->asked_ms + patience)
    return GPUPRIM_OK;
  Reply reply = {0};
  snprintf(reply.message, sizeof reply.message, "it was stopped after %.1f s", patience / 1e3);
  contest_record(schedule->contest, &schedule->contest->entrants[schedule->timer.candidate], HUNG,
                 &reply);
  return restart_timer(schedule);
}

static void hear_compiler(Contest *contest, Child *compiler) {
  Reply reply;
  child_hear(compiler, &reply);
  contest_advance(contest, compiler->candidate, COMPILED);
  size_t code = contest->entrants[compiler->candidate].info.same_code_as;
  for (size_t i = 0; reply.status != GPUPRIM_OK && i < contest->count; i++)
    if (contest->entrants[i].info.same_code_as == code)
      contest_record(contest, &contest->entrants[i], verdict_of(reply.status), &reply);
  child_stop(compiler);
}

// Waits a moment for any child.
static gpuprim_status listen_to_children(Schedule *schedule) {
  struct pollfd waits[MOST_COMPILERS + 1] = {{schedule->timer.socket, POLLIN, 0}};
  for (size_t i = 0; i < schedule->compiler_count; i++)
    waits[i + 1] =
        (struct pollfd){schedule->compilers[i].pid ? schedule->compilers[i].socket : -1, POLLIN, 0};
  if (poll(waits, schedule->compiler_count + 1, TICK_MS) < 0 && errno != EINTR)
    return CLI_FAIL(GPUPRIM_FAILED, "cannot wait for a process: %s", strerror(errno));
  for (size_t i = 0; i < schedule->compiler_count; i++)
    if (waits[i + 1].revents)
      hear_compiler(schedule->contest, &schedule->compilers[i]);
  show_progress(schedule);
  if (waits[0].revents && schedule->state == IDLE)
    return restart_timer(schedule);
  return waits[0].revents ? hear_timer(schedule, &(Reply){0}) : give_up_if_hung(schedule);
}

static void ask(Schedule *schedule, const Entrant *entrant) {
  child_ask(&schedule->timer, (size_t)(entrant - schedule->contest->entrants));
  schedule->state = TRYING;
  schedule->asked_ms = cli_elapsed_ms();
}

static gpuprim_status hand_out_work(Schedule *schedule) {
  Contest *contest = schedule->contest;
  const Entrant *next;
  if (schedule->state == IDLE && (next = contest_next(contest, COMPILED)))
    ask(schedule, next);
  for (size_t i = 0; i < schedule->compiler_count; i++) {
    if (schedule->compilers[i].pid || !(next = contest_next(contest, UNCOMPILED)))
      continue;
    size_t candidate = (size_t)(next - contest->entrants);
    contest_advance(contest, candidate, COMPILING);
    CLI_TRY(child_start_compiler(&schedule->compilers[i], contest->search, candidate));
  }
  return GPUPRIM_OK;
}

// Up to a third of the time is kept for the finals.
static gpuprim_status hold_heats(Schedule *schedule) {
  for (;;) {
    double each = schedule->right_count ? schedule->right_ms / (double)schedule->right_count : 0;
    double kept = fmin(schedule->budget_ms / 3, 1.5 * each * (FINALISTS + 1) * ROUNDS);
    if (schedule->contest->tried == schedule->contest->count ||
        cli_elapsed_ms() >= schedule->budget_ms - kept)
      return GPUPRIM_OK;
    CLI_TRY(hand_out_work(schedule));
    CLI_TRY(listen_to_children(schedule));
  }
}

static gpuprim_status await_idle(Schedule *schedule) {
  while (schedule->state != IDLE && cli_elapsed_ms() < schedule->budget_ms)
    CLI_TRY(listen_to_children(schedule));
  return GPUPRIM_OK;
}

// They take turns, so that a drift of the clocks hits all alike.
static gpuprim_status hold_finals(Schedule *schedule) {
  Contest *contest = schedule->contest;
  CLI_TRY(schedule->right_count ? await_idle(schedule) : GPUPRIM_OK);
  contest_rank(contest);
  const Entrant *finalists[FINALISTS + 1] = {contest->entrants};
  size_t count = 1;
  for (size_t i = 0; i < contest->count && count <= FINALISTS; i++)
    if (contest->ranking[i] != contest->entrants)
      finalists[count++] = contest->ranking[i];
  for (size_t turn = 0; turn < count * ROUNDS && schedule->state == IDLE; turn++) {
    if (finalists[turn % count]->verdict == RIGHT)
      ask(schedule, finalists[turn % count]);
    CLI_TRY(await_idle(schedule));
  }
  return GPUPRIM_OK;
}

static void stop_compilers(Schedule *schedule) {
  for (size_t i = 0; i < schedule->compiler_count; i++)
    child_stop(&schedule->compilers[i]);
}

static gpuprim_status hold(Schedule *schedule) {
  Reply hello;
  CLI_TRY(restart_timer(schedule));
  CLI_TRY(hear_timer(schedule, &hello));
  CLI_TRY(contest_open(schedule->contest, schedule->command, &hello.device));
  CLI_TRY(hold_heats(schedule));
  stop_compilers(schedule);
  return hold_finals(schedule);
}

gpuprim_status schedule_run(Contest *contest, const Command *command, double budget_ms) {
  cpu_set_t allowed;
  int cores = sched_getaffinity(0, sizeof allowed, &allowed) ? 1 : CPU_COUNT(&allowed);
  // A busy timer would be late with its launches, so it gets a core or two.
  Schedule schedule = {contest, command, budget_ms,
                       .compiler_count =
                           (size_t)fmax(1, fmin(cores - 1 - (cores > 4), MOST_COMPILERS))};
  gpuprim_status status = hold(&schedule);
  stop_compilers(&schedule);
  child_stop(&schedule.timer);
  cli_erase_line();
  return status;
}
