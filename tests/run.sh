#!/bin/sh
# Usage: run.sh [JOBS]
# Runs the test commands given on stdin, one a line, side by side. Prints the log of each that
# fails, then the totals. A program that dies without reporting a failure counts as one.
set -eu
logs=$(mktemp -d)
trap 'rm -rf "$logs"' EXIT
export logs CMOCKA_MESSAGE_OUTPUT=TAP

xargs -d '\n' -n 1 -P "${1:-$(nproc)}" sh -c '
  log=$(mktemp -p "$logs")
  start=$(date +%s)
  timeout 900 env $0 >"$log" 2>&1 && grep -q "^ok\|SKIP" "$log" && verdict=ok || verdict=FAILED
  if [ $verdict = FAILED ]; then
    grep -q "^not ok [0-9]* - " "$log" || echo "not ok 0 - the program died" >>"$log"
    cat "$log"
  fi
  printf "%-6s %3ss  %s\n" $verdict $(($(date +%s) - start)) "$0"'

cat "$logs"/* | awk '
  /^(not )?ok .*# SKIP/ { skipped++; next }
  /^ok /                { passed++ }
  /^not ok /            { failed++ }
  END {
    printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped
    exit failed || !passed
  }'
