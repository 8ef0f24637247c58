# shellcheck shell=bash
# Locations and helpers that every script shares. Source it; it runs nothing.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)

# Libraries and test programs live outside the checkout, so a clean clone reuses them.
# cmake/Dependencies.cmake and tests/lab/programs.py look in the same place.
FLUX_DEV_CACHE=${FLUX_DEV_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/terraform-provider-flux-dev}
LIBRARY_PREFIX=$FLUX_DEV_CACHE/libraries
TOOLS_BIN=$FLUX_DEV_CACHE/tools/bin
export ROOT FLUX_DEV_CACHE LIBRARY_PREFIX TOOLS_BIN

# shellcheck disable=SC2034 # the scripts that cross-build read it
PLATFORMS=(linux_amd64 linux_arm64 darwin_amd64 darwin_arm64 windows_amd64)

step() { printf '==> %s\n' "$*" >&2; }

die() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

# Runs a noisy command, and shows the end of its output only if it fails.
quietly() {
  local log status=0
  log=$(mktemp)
  "$@" >"$log" 2>&1 || status=$?
  ((status == 0)) || tail -n 60 "$log" >&2
  rm -f "$log"
  return "$status"
}

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo "$@"
  else
    die "this needs root, and there is no sudo. Run as root: $*"
  fi
}

# A stamp records the recipe that produced something, so a changed recipe is run again.
stamp_matches() { [[ -f $1 && $(<"$1") == "$2" ]]; }
