#!/bin/sh
# Fails if a file includes one from a later layer, or from outside all layers. docs/design.md says
# what each layer is for. Any file may include the public header.
set -eu
layers='runtime kernels/common kernels/lib kernels/load kernels/ops kernels/schedule kernels
  host/base host/config host/expression host/array host/io host/engine host/ops host/custom
  host/tuner host/api'

grep -rHo '^#include "[^"]*"' runtime kernels host | awk -F '[:"]' -v layers="$(echo $layers)" '
  function layer_of(path,  i) {
    for (i = 1; i <= count; i++)
      if (index(path, names[i] "/") == 1)
        return i
    return count + 1
  }
  BEGIN { count = split(layers, names, " ") }
  $3 == "host/gpuprim.h" { next }
  layer_of($1) > count { print $1 " is in no layer"; failed = 1; next }
  layer_of($3) > layer_of($1) { print $1 " may not include " $3; failed = 1 }
  END { exit failed }'
