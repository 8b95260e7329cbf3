#!/bin/sh
# Usage: embed.sh kernels/NAME.cu...
# Prints the C file behind host/engine/sources.h. Each kernel's includes are put in place, once, so that
# the cached source stands alone and is the whole of the cache key.
set -eu

flatten() {
  awk '
    function copy(name,    line, number, status, parts) {
      if (name in seen) return
      seen[name] = 1
      print "#line 1 \"" name "\""
      while ((status = getline line < name) > 0) {
        number++
        if (line ~ /^#include "/) {
          split(line, parts, "\"")
          copy(parts[2])
          print "#line " number + 1 " \"" name "\""
        } else print line
      }
      if (status < 0) { print "embed.sh: cannot read " name > "/dev/stderr"; exit 1 }
    }
    BEGIN { copy(ARGV[1]) }' "$1"
}

echo '#include "host/engine/sources.h"'
echo 'const KernelSource kernel_sources[] = {'
for file in "$@"; do
  text=$(flatten "$file")
  echo "{\"$(basename "$file" .cu)\", (const unsigned char[]){"
  printf '%s\n' "$text" | od -An -v -tu1 | sed 's/[0-9][0-9]*/&,/g'
  echo '0}},'
done
echo '{0}};'
