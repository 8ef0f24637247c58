# shellcheck shell=bash
# Checks the source files that only another system's build reads. It needs none of that system's
# libraries, so it is quick enough for every change.

# shellcheck source=scripts/lib/cross.sh
source "$ROOT/scripts/lib/cross.sh"

# check_system PLATFORM SUFFIX...
# Compiles the files with these suffixes, and runs clang-tidy on those with the last.
check_system() (
  select_platform "$1"
  shift
  install_cross_compiler
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  ln -s /usr/include/{fmt,gmock,gtest} "$work"
  compiler=$FLUX_CROSS_ROOT/bin/clang++
  flags=(-std=gnu++23 -O0 -I . -isystem "$work" -Wall -Wextra -Wno-missing-field-initializers
    -Wunguarded-availability-new -Werror -DNOGDI -DNOMINMAX -DWIN32_LEAN_AND_MEAN)
  files_of() { for suffix; do project_files "*_$suffix.cc" "*_${suffix}_test.cc"; done; }

  # Zig can print the command that it gives clang, which says where that system's headers are.
  touch "$work/empty.cc"
  ZIG_VERBOSE_CC=1 "$compiler" -c "$work/empty.cc" -o "$work/empty.o" 2>"$work/command"
  read -ra zig_flags < <(grep -oE ' -(target |isystem |D ?)[^ ]+| -nostdinc(\+\+)?' "$work/command" |
    tr -d '\n' && echo)
  # The headers for intrinsics must be those of clang-tidy's own version.
  zig_flags=("${zig_flags[@]/%*\/ziglang\/lib\/include/$(clang-22 -print-resource-dir)/include}")

  files_of "$@" | xargs -0 -P "$(nproc)" -I {} "$compiler" "${flags[@]}" -c {} -o "$work/unused.o"
  [[ ${*: -1} == linux ]] || files_of "${@: -1}" | xargs -0 -P "$(nproc)" -I {} \
    clang-tidy-22 --quiet {} -- "${flags[@]}" "${zig_flags[@]}"
)

check_other_systems() {
  check_system linux_arm64 posix linux
  check_system darwin_arm64 posix darwin
  check_system windows_amd64 windows
}
