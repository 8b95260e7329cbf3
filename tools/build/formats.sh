#!/bin/sh
# Usage: formats.sh FOLDER [--fetch]
# Unpacks the libraries of rarer formats that the system lacks, each into a folder of its own with
# what it needs. --fetch ignores the system's copies, except of what every system has. gpuprim opens
# FOLDER/NAME/link.so, an empty library whose only job is to bring in the others from beside it.
set -eu
folder=$1
force=${2:-}
. "$(dirname "$0")/packages.sh"

EVERYWHERE='^(gcc-|libgcc|libc6|libstdc|libssl|zlib1g|libbz2|liblzma|libzstd)'

# unpack NAME DEV_PACKAGE PATTERN_OF_RUNTIME_PACKAGE PATTERN_OF_SONAME
unpack() {
  runtime=$(with_lists apt-cache depends "$2" | sed -n "s/^ *Depends: \($3.*\)/\1/p" | head -n 1)
  needed=$(with_lists apt-get -s ${force:+-o Dir::State::status=/dev/null} install --no-install-recommends "$runtime" |
    sed -n 's/^Inst \([^ ]*\) (.*/\1/p' | { [ -z "$force" ] && cat || grep -Ev "$EVERYWHERE"; }) || true
  # shellcheck disable=SC2086
  download "$runtime" $needed || return
  mkdir "$work/$1"
  for package in "$work"/*.deb; do
    dpkg-deb -x "$package" "$work/$1-root" && rm "$package" || return
  done
  find "$work/$1-root" -name 'lib*.so.*' ! -name '*.so.*.*' -exec cp -L -t "$work/$1" {} + &&
    find "$work/$1-root" -name copyright -type f -exec cat {} + >"$work/$1/licenses.txt" &&
    ${CC:-cc} -shared -o "$work/$1/link.so" -Wl,--no-as-needed,--disable-new-dtags,-rpath,'$ORIGIN' \
      "$(find "$work/$1" -name "$4" | head -n 1)" &&
    rm -rf "${folder:?}/$1" && mv "$work/$1" "$folder"
}

library() {
  [ -n "$force" ] || [ ! -d "$folder/$1" ] || return 0
  [ -n "$force" ] || ! PATH=$PATH:/sbin ldconfig -p | grep -q "$(echo "$4" | sed 's/\*/.*/g') " || return 0
  echo "fetching $1 into $folder" >&2
  unpack "$@" >"$work/log" 2>&1 || give_up "cannot fetch $1, so its files will not be read. Install: $2"
}

mkdir -p "$folder"
library zlib zlib1g-dev zlib1g libz.so.1
library zstd libzstd-dev libzstd1 libzstd.so.1
library libzip libzip-dev 'libzip[0-9]' 'libzip.so.*'
library libdeflate libdeflate-dev libdeflate0 libdeflate.so.0
library libtiff libtiff-dev 'libtiff[0-9]' libtiff.so.6
library hdf5 libhdf5-dev 'libhdf5-[0-9]' 'libhdf5_serial.so.*'
