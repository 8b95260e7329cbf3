#!/bin/sh
# Usage: dependencies.sh FOLDER [--fetch]
# Prints the make variables for the libraries and for NVRTC. What the system lacks is unpacked into
# FOLDER, which can be copied to a machine without a network. --fetch ignores the system's libraries.
set -eu
mkdir -p "$1/include" "$1/lib" "$1/licenses"
folder=$1
absolute=$(cd "$1" && pwd)
force=${2:-}
. "$(dirname "$0")/packages.sh"

# fetch_packages LINK_NAME DEV_PACKAGE RUNTIME_PACKAGE
fetch_packages() {
  name=$1
  shift
  download "$@" || return
  for package in "$work"/*.deb; do
    dpkg-deb -x "$package" "$work/root" && rm "$package" || return
  done
  find "$work/root" -name "lib$name.so*" ! -name '*.so.*.*' -exec cp -L -t "$folder/lib" {} + &&
    cp -R "$work/root/usr/include/." "$folder/include" &&
    cp "$work/root/usr/share/doc/$2/copyright" "$folder/licenses/lib$name.txt"
}

# library VARIABLE PKG_CONFIG_NAME LINK_NAME DEV_PACKAGE RUNTIME_PACKAGE
library() {
  if [ ! -e "$folder/lib/lib$3.so" ] && [ -z "$force" ] && pkg-config --exists "$2" 2>/dev/null; then
    echo "DEPENDENCY_CFLAGS += $(pkg-config --cflags "$2")"
    echo "$1 := $(pkg-config --libs "$2")"
    return
  fi
  if [ ! -e "$folder/lib/lib$3.so" ]; then
    echo "fetching $4 into $folder" >&2
    fetch_packages "$3" "$4" "$5" >"$work/log" 2>&1 ||
      give_up "cannot fetch $4. Install: pkg-config libxxhash-dev libcjson-dev libpng-dev libcsv-dev libcmocka-dev"
  fi
  echo "$1 := -l$3"
}

run_pip() {
  if python3 -m pip --version; then
    python3 -m pip "$@"
  else
    download python3-pip-whl && dpkg-deb -x "$work"/python3-pip-whl*.deb "$work/pip" &&
      python3 "$(find "$work/pip" -name 'pip-*.whl')/pip" "$@"
  fi
}

cuda() {
  for home in "$absolute/cuda/nvidia/cu13" ${CUDA_HOME-/usr/local/cuda /usr}; do
    for nvrtc in "$home"/lib64/libnvrtc.so.1[23] "$home"/lib/libnvrtc.so.1[23] \
      "$home"/lib/*/libnvrtc.so.1[23]; do
      if [ -e "$nvrtc" ] && [ -e "$home/include/nvrtc.h" ] && [ -e "$home/include/cudaTypedefs.h" ]; then
        [ "$home" = /usr ] || echo "DEPENDENCY_CFLAGS += -isystem '$home/include'"
        echo "NVRTC_FOLDER := $(dirname "$nvrtc")"
        return
      fi
    done
  done
  return 1
}

echo "DEPENDENCY_CFLAGS := -isystem $folder/include"
library XXHASH_LIBS libxxhash xxhash libxxhash-dev libxxhash0
library CJSON_LIBS libcjson cjson libcjson-dev libcjson1
library PNG_LIBS libpng16 png16 libpng-dev libpng16-16
library CSV_LIBS libcsv csv libcsv-dev libcsv3
library CMOCKA_LIBS cmocka cmocka libcmocka-dev libcmocka0
if ! cuda; then
  echo "fetching NVRTC and the CUDA headers into $folder" >&2
  run_pip install --no-deps --upgrade --only-binary :all: --target "$folder/cuda" \
    'nvidia-cuda-nvrtc==13.0.*' 'nvidia-cuda-runtime==13.0.*' 'nvidia-cuda-crt==13.0.*' \
    'nvidia-cuda-cccl==13.0.*' >"$work/log" 2>&1 && cuda ||
    give_up "cannot fetch NVRTC. Install python3-pip, or the CUDA toolkit (12 or 13) and set CUDA_HOME"
fi
