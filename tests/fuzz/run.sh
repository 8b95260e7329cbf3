#!/bin/sh
# Usage: run.sh PYTHON TARGET_PROGRAM CORPUS [LIBFUZZER_FLAG...]
# Seeds the corpus (- for a fresh one) and fuzzes in a scratch folder. A failing input is kept
# beside the program.
set -eu
python=$1 program=$(realpath "$2") corpus=$3 name=$(basename "$2")
shift 3
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
[ "$corpus" != - ] || corpus=$scratch/corpus
mkdir -p "$corpus"
corpus=$(realpath "$corpus")
"$python" "$(dirname "$0")/seeds.py" "$name" "$corpus"
cd "$scratch"
"$program" -timeout=10 -malloc_limit_mb=600 -max_len=4096 -artifact_prefix="$program-" "$@" "$corpus"
echo "ok 0 - fuzzing $name"
