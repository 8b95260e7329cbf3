# For the scripts that fetch Debian's packages without root, into the folder $work.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

give_up() {
  tail -n 3 "$work/log" >&2
  echo "gpuprim: $1" >&2
  exit 1
}

# A fresh machine has no package lists, and updating the system's own would need root.
with_lists() {
  tool=$1
  shift
  [ -d "$work/lists" ] || { (cd "$work" && "$tool" "$@") && return; }
  set -- -o Dir::State::Lists="$work/lists" -o Dir::Cache="$work/cache" "$@"
  if [ ! -d "$work/lists" ]; then
    mkdir -p "$work/lists/partial" "$work/cache"
    apt-get "$1" "$2" "$3" "$4" update >&2 || return
  fi
  (cd "$work" && "$tool" "$@")
}

download() {
  with_lists apt-get download "$@"
}
