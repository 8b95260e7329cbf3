// gpuprim-cache: looks after the kernel cache.
#include "tools/cli/json.h"
#include "tools/cli/summary.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

enum { SHORT_KEY = 12, SECONDS_A_DAY = 86400 };

static struct { const char *max_size, *older_than, *tuning; } flags;

static const Program program = {
    "gpuprim-cache",
    "COMMAND",
    "Looks after the kernel cache. It removes only files that gpuprim made.\n\n"
    "  path      print the folder\n"
    "  list      list the entries, the most recently used first, and the tuning records\n"
    "  show KEY  describe one entry; the start of its key, or one of its files, will do\n"
    "  verify    check every entry, and exit with 1 if one is damaged\n"
    "  prune     remove damaged entries, and the least recently used beyond the size limit\n"
    "  clear     remove every entry",
    (const Flag[]){
        {"max-size", "BYTES", "for prune, as in 100M; default $GPUPRIM_CACHE_LIMIT, or 512M",
         .value = &flags.max_size},
        {"older-than", "DAYS", "prune also removes what has not been used for so long",
         .value = &flags.older_than},
        {"tuning", NULL, "clear also removes the tuning records", .value = &flags.tuning},
        {0},
    },
    .has_no_config = true,
};

typedef struct {
  const Command *command;
  FILE *out;
  gpuprim_cache *cache;
  gpuprim_cache_info info;
} Visit;

static gpuprim_status get_entry(const Visit *visit, size_t index, gpuprim_entry_info *entry) {
  *entry = (gpuprim_entry_info){.size = sizeof *entry};
  return cli_check(GPUPRIM_OK, gpuprim_cache_get_entry(visit->cache, index, entry));
}

static double in_mib(uint64_t bytes) { return (double)bytes / (1 << 20); }

static void print_time(FILE *out, int64_t seconds) {
  char text[32] = "?";
  struct tm local;
  if (localtime_r(&(time_t){seconds}, &local))
    strftime(text, sizeof text, "%F %R", &local);
  fputs(text, out);
}

// As NAME=VALUE on one line. An expression's code is too long to show.
static void print_macros(FILE *out, const char *macros) {
  for (const char *name = macros; (name = strstr(name, "#define "));) {
    char item[64];
    name += strlen("#define ");
    int length = (int)strcspn(name, " \n"), whole = (int)strcspn(name, "\n");
    bool is_short =
        length < whole && whole < (int)sizeof item - 2 && !memchr(name, ';', (size_t)whole);
    snprintf(item, sizeof item, " %.*s=%.*s", length, name, is_short ? whole - length - 1 : 3,
             is_short ? name + length + 1 : "...");
    cli_print_name(out, item);
  }
}

static gpuprim_status json_entry(FILE *out, const char *before, const gpuprim_entry_info *entry) {
  fprintf(out,
          "%s{\"key\": \"%s\", \"kernel\": \"%s\", \"arch\": \"sm_%d\", \"bytes\": %" PRIu64
          ", \"last_use\": %" PRId64 ", \"damaged\": %s",
          before, entry->key, entry->kernel, entry->architecture, entry->bytes, entry->last_use,
          entry->is_whole ? "false" : "true");
  CLI_TRY(json_string(out, ", \"macros\": ", entry->is_whole ? entry->macros : NULL));
  CLI_TRY(json_string(out, ", \"source\": ", entry->source_path));
  CLI_TRY(json_string(out, ", \"ptx\": ", entry->ptx_path));
  CLI_TRY(json_string(out, ", \"cubin\": ", entry->cubin_path));
  fputc('}', out);
  return GPUPRIM_OK;
}

static void print_row(FILE *out, const gpuprim_entry_info *entry) {
  fprintf(out, "%.*s  %-16s sm_%-4d %6" PRIu64 "  ", SHORT_KEY, entry->key, entry->kernel,
          entry->architecture, (entry->bytes + 1023) / 1024);
  print_time(out, entry->last_use);
  fputs(entry->is_whole ? " " : "  DAMAGED", out);
  print_macros(out, entry->is_whole ? entry->macros : "");
  fputc('\n', out);
}

static gpuprim_status path(Visit *visit) {
  if (visit->command->json)
    CLI_TRY(json_string(visit->out, "{\"path\": ", visit->info.path));
  fprintf(visit->out, "%s\n", visit->command->json ? "}" : visit->info.path);
  return GPUPRIM_OK;
}

static gpuprim_status list_json(Visit *visit) {
  const gpuprim_cache_info *info = &visit->info;
  FILE *out = visit->out;
  CLI_TRY(json_string(out, "{\"path\": ", info->path));
  fprintf(out, ", \"bytes\": %" PRIu64 ", \"limit_bytes\": %" PRIu64 ", \"entries\": [",
          info->bytes, info->limit_bytes);
  for (size_t i = 0; i < info->entry_count; i++) {
    gpuprim_entry_info entry;
    CLI_TRY(get_entry(visit, i, &entry));
    CLI_TRY(json_entry(out, i ? ", " : "", &entry));
  }
  fputs("], \"tuning_records\": [", out);
  for (size_t i = 0; i < info->record_count; i++)
    CLI_TRY(json_string(out, i ? ", " : "", info->records[i]));
  fputs("]}\n", out);
  return GPUPRIM_OK;
}

static gpuprim_status list(Visit *visit) {
  const gpuprim_cache_info *info = &visit->info;
  FILE *out = visit->out;
  if (visit->command->json)
    return list_json(visit);
  if (info->entry_count)
    fprintf(out, "%-*s  %-16s %-7s %6s  %-16s  macros\n", SHORT_KEY, "key", "kernel", "arch", "KiB",
            "last use");
  for (size_t i = 0; i < info->entry_count; i++) {
    gpuprim_entry_info entry;
    CLI_TRY(get_entry(visit, i, &entry));
    print_row(out, &entry);
  }
  fprintf(out, "%zu entries, %.1f of %.1f MiB, in %s\n", info->entry_count, in_mib(info->bytes),
          in_mib(info->limit_bytes), info->path);
  for (size_t i = 0; i < info->record_count; i++)
    fprintf(out, "tuning record %s\n", info->records[i]);
  return GPUPRIM_OK;
}

static gpuprim_status find_entry(Visit *visit, const char *typed, size_t *found) {
  const char *key = strrchr(typed, '-') ? strrchr(typed, '-') + 1 : typed;
  size_t length = strcspn(key, "."), matches = 0;
  for (size_t i = 0; length && i < visit->info.entry_count; i++) {
    gpuprim_entry_info entry;
    CLI_TRY(get_entry(visit, i, &entry));
    if (strncasecmp(entry.key, key, length) == 0 && !matches++)
      *found = i;
  }
  if (matches > 1)
    return CLI_FAIL(GPUPRIM_INVALID, "%zu keys begin with %s: give more of it", matches, key);
  return matches ? GPUPRIM_OK
                 : CLI_FAIL(GPUPRIM_INVALID,
                            "no entry has the key '%s': gpuprim-cache list shows them", typed);
}

static gpuprim_status show(Visit *visit) {
  FILE *out = visit->out;
  size_t index = 0;
  gpuprim_entry_info entry;
  CLI_TRY(find_entry(visit, visit->command->inputs[1], &index));
  CLI_TRY(get_entry(visit, index, &entry));
  if (visit->command->json) {
    CLI_TRY(json_entry(out, "", &entry));
    fputc('\n', out);
    return GPUPRIM_OK;
  }
  fprintf(out, LABEL "%s for sm_%d%s\n" LABEL "%" PRIu64 " bytes\n" LABEL, "kernel", entry.kernel,
          entry.architecture, entry.is_whole ? "" : ", DAMAGED", "size", entry.bytes, "last use");
  print_time(out, entry.last_use);
  fprintf(out, "\n" LABEL "%s\n" LABEL "%s\n" LABEL "%s\n", "source", entry.source_path, "ptx",
          entry.ptx_path, "cubin", entry.cubin_path);
  if (entry.is_whole)
    fprintf(out, "\n%s\n%s", entry.macros, entry.manifest);
  return GPUPRIM_OK;
}

static gpuprim_status verify(Visit *visit) {
  FILE *out = visit->out;
  bool json = visit->command->json;
  size_t damaged = 0;
  if (json)
    fprintf(out, "{\"checked\": %zu, \"damaged\": [", visit->info.entry_count);
  for (size_t i = 0; i < visit->info.entry_count; i++) {
    gpuprim_entry_info entry;
    CLI_TRY(get_entry(visit, i, &entry));
    if (!entry.is_whole && json)
      CLI_TRY(json_entry(out, damaged ? ", " : "", &entry));
    else if (!entry.is_whole)
      print_row(out, &entry);
    damaged += !entry.is_whole;
  }
  if (json)
    fputs("]}\n", out);
  else
    fprintf(out, "%zu of %zu entries are damaged%s\n", damaged, visit->info.entry_count,
            damaged ? ": each is rebuilt when it is next needed, and prune removes them" : "");
  return damaged ? GPUPRIM_MISMATCH : GPUPRIM_OK;
}

// Keeps whole entries that were used since `oldest`, as far as the limit allows.
static gpuprim_status remove_beyond(Visit *visit, uint64_t limit, double oldest) {
  uint64_t kept = 0, freed = 0;
  size_t removed = 0;
  for (size_t i = 0; i < visit->info.entry_count; i++) {
    gpuprim_entry_info entry;
    CLI_TRY(get_entry(visit, i, &entry));
    if (entry.is_whole && (double)entry.last_use > oldest && (kept += entry.bytes) <= limit)
      continue;
    CHECK(gpuprim_cache_remove_entry(visit->cache, i));
    removed++;
    freed += entry.bytes;
  }
  size_t left = visit->info.entry_count - removed,
         records = flags.tuning ? 0 : visit->info.record_count;
  if (visit->command->json)
    fprintf(visit->out,
            "{\"removed\": %zu, \"bytes\": %" PRIu64 ", \"kept\": %zu, \"tuning_records\": %zu}\n",
            removed, freed, left, records);
  else
    fprintf(visit->out, "removed %zu entries, %.1f MiB; kept %zu, and %zu tuning records\n",
            removed, in_mib(freed), left, records);
  return GPUPRIM_OK;
}

static gpuprim_status prune(Visit *visit) {
  double days = 0;
  if (flags.older_than)
    CLI_TRY(cli_number("older-than", flags.older_than, &days));
  return remove_beyond(visit, visit->info.limit_bytes,
                       flags.older_than ? (double)time(NULL) - days * SECONDS_A_DAY : -1);
}

static gpuprim_status clear(Visit *visit) {
  if (flags.tuning)
    CHECK(gpuprim_cache_remove_records(visit->cache));
  return remove_beyond(visit, 0, 0);
}

static const struct Action {
  const char *name;
  gpuprim_status (*perform)(Visit *);
} actions[] = {{"path", path},
               {"list", list},
               {"show", show},
               {"verify", verify},
               {"prune", prune},
               {"clear", clear},
               {0}};

static gpuprim_status choose(const Command *command, const struct Action **chosen) {
  const struct Action *action = actions;
  while (action->name &&
         !(command->input_count && strcasecmp(command->inputs[0], action->name) == 0))
    action++;
  *chosen = action;
  if (!action->name)
    return CLI_FAIL(GPUPRIM_INVALID, "give one of path, list, show KEY, verify, prune and clear");
  if (command->input_count != 1U + (action->perform == show))
    return CLI_FAIL(GPUPRIM_INVALID, "%s takes %s", action->name,
                    action->perform == show ? "one KEY" : "no operand");
  if (((flags.max_size || flags.older_than) && action->perform != prune) ||
      (flags.tuning && action->perform != clear))
    return CLI_FAIL(GPUPRIM_INVALID,
                    "--max-size and --older-than go with prune, and --tuning with clear");
  return GPUPRIM_OK;
}

static gpuprim_status look_after(Command *command) {
  const struct Action *action;
  CLI_TRY(choose(command, &action));
  if (flags.max_size && setenv("GPUPRIM_CACHE_LIMIT", flags.max_size, true) != 0)
    return CLI_FAIL(GPUPRIM_FAILED, "out of host memory");
  Visit visit = {command, command->out, .info.size = sizeof visit.info};
  CHECK(gpuprim_cache_open(&visit.cache));
  gpuprim_status status = cli_check(GPUPRIM_OK, gpuprim_cache_get_info(visit.cache, &visit.info));
  if (status == GPUPRIM_OK)
    status = action->perform(&visit);
  gpuprim_cache_close(visit.cache);
  return status;
}

int main(int argc, char **argv) { return cli_main(&program, argc, argv, look_after); }
