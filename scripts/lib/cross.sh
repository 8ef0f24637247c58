# shellcheck shell=bash
# Builds for another platform with Zig, whose one package holds clang, libc++, a linker and the C
# library's headers for every system. Call select_platform first.

# shellcheck source=scripts/lib/cross_libraries.sh
source "$ROOT/scripts/lib/cross_libraries.sh"

ZIG_PACKAGE=ziglang==0.16.0
ZIG_HOME=$FLUX_DEV_CACHE/cross/zig
declare -A ZIG_TARGETS=(
  [linux_amd64]=x86_64-linux-musl
  [linux_arm64]=aarch64-linux-musl
  [darwin_amd64]=x86_64-macos.13.0
  [darwin_arm64]=aarch64-macos.13.0
  [windows_amd64]=x86_64-windows-gnu
)

# Zig builds the C and C++ libraries again, for minutes, whenever a link has other compiler options.
# shellcheck disable=SC2016 # this is a script's text
PLAIN_LINKS='case " $* " in *" -c "* | *" -E "*) ;; *)
  for word; do shift; case $word in -f* | -g* | -O*) ;; *) set -- "$@" "$word" ;; esac; done
esac'

# Points LIBRARY_PREFIX at the platform's libraries, and CROSS_BUILD at its build folder.
select_platform() {
  # shellcheck disable=SC2153 # common.sh sets PLATFORMS
  [[ -n ${ZIG_TARGETS[$1]:-} ]] || die "there is no platform $1. Choose from: ${PLATFORMS[*]}"
  PLATFORM=$1 CROSS_BUILD=$ROOT/build/$1
  export FLUX_CROSS_ROOT=$FLUX_DEV_CACHE/cross/$1
  LIBRARY_PREFIX=$FLUX_CROSS_ROOT/libraries SCRATCH=$FLUX_CROSS_ROOT/scratch
  TOOLCHAIN_FLAGS=(--toolchain "$ROOT/cmake/cross/Zig.cmake")
}

install_zig() (
  mkdir -p "$ZIG_HOME"
  exec 9>"$ZIG_HOME.lock"
  flock 9
  stamp_matches "$ZIG_HOME.stamp" "$ZIG_PACKAGE" && return
  step "Installing $ZIG_PACKAGE"
  rm -rf "$ZIG_HOME"
  quietly "$TOOLS_BIN/python" -m pip install --no-deps --target "$ZIG_HOME" "$ZIG_PACKAGE"
  echo "$ZIG_PACKAGE" >"$ZIG_HOME.stamp"
)

# write_zig_command NAME ARGUMENT...
# Build systems want each tool as one program.
write_zig_command() {
  local file=$FLUX_CROSS_ROOT/bin/$1 prelude='' text
  [[ $1 != clang* ]] || prelude=$PLAIN_LINKS
  shift
  text="#!/bin/sh
# $ZIG_PACKAGE
export ZIG_GLOBAL_CACHE_DIR='$ZIG_HOME/cache' ZIG_LOCAL_CACHE_DIR='$ZIG_HOME/cache'
$prelude
exec '$ZIG_HOME/ziglang/zig' $* \"\$@\""
  stamp_matches "$file" "$text" && return
  mkdir -p "${file%/*}"
  echo "$text" >"$file"
  chmod +x "$file"
}

install_cross_compiler() {
  install_zig
  # Unasked, Zig adds debugging information, and UndefinedBehaviorSanitizer at -O0.
  local flags=(-target "${ZIG_TARGETS[$PLATFORM]}" -O2 -g0 -fno-sanitize=undefined)
  write_zig_command clang cc "${flags[@]}"
  write_zig_command clang++ c++ "${flags[@]}"
  write_zig_command ar ar
  write_zig_command ranlib ranlib
}

# cross_build NINJA_TARGET...
cross_build() (
  "$ROOT/scripts/setup"
  install_cross_compiler
  # Zig has a resource compiler too, but takes minutes to build it.
  [[ $PLATFORM != windows_* ]] || install_debian_packages binutils-mingw-w64-x86-64
  exec 9>"$FLUX_CROSS_ROOT/lock"
  flock 9 # checkouts share the cache
  build_cross_libraries
  step "Building for $PLATFORM"
  cd "$ROOT" || return
  [[ -f $CROSS_BUILD/build.ninja ]] ||
    quietly cmake --preset release -B "$CROSS_BUILD" "${TOOLCHAIN_FLAGS[@]}" \
      -DCMAKE_CROSSCOMPILING_EMULATOR="$FLUX_CROSS_ROOT/bin/run"
  cmake --build "$CROSS_BUILD" --parallel "$(nproc)" --target "$@"
)
