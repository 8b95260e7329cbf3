#!/bin/sh
# Usage: manual.sh PROGRAM VERSION
# Prints a man page made from the program's --help, so that the two cannot differ.
set -eu
help=$("$1" --help)
printf '%s\n' "$help" | sed -e 's/\\/\\e/g' -e 's/-/\\-/g' | awk -v name="$(basename "$1")" -v version="$2" '
  NR == 1 { usage = substr($0, length("Usage: ") + 1); next }
  NR == 2 {
    summary = $0
    sub(/[.,].*/, "", summary)
    printf ".TH %s 1 \"\" \"gpuprim %s\" \"User Commands\"\n", toupper(name), version
    printf ".SH NAME\n%s \\- %s\n.SH SYNOPSIS\n%s\n.SH DESCRIPTION\n", name, tolower(summary), usage
  }
  /^$/ { next }
  /^Options:$/ { print ".SH OPTIONS"; next }
  /^Keys of .*:$/ { if (!keys++) print ".SH CONFIG"; print ".SS " substr($3, 1, length($3) - 1); next }
  /^Exit status: / { print ".SH EXIT STATUS"; sub(/^Exit status: /, "") }
  /^  / {
    sub(/^  /, "")
    match($0, /  +/)
    printf ".TP\n\\fB%s\\fR\n\\&%s\n", substr($0, 1, RSTART - 1), substr($0, RSTART + RLENGTH)
    next
  }
  { print "\\&" $0 }
  END { print ".SH SEE ALSO\nThe manual is in share/doc/gpuprim, and example configs in share/gpuprim/configs." }'
