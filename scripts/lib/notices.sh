# shellcheck shell=bash
# The licence terms of the libraries in the provider. The build says which libraries those are, so
# there is no list to keep up to date.

# Every archive that is linked, and every header that is read: some libraries are only headers.
provider_inputs() {
  local build=$1 objects
  ninja -C "$build" -t commands -s terraform-provider-flux | tr ' ,' '\n' | grep '\.a$'
  mapfile -t objects < <(ninja -C "$build" -t commands terraform-provider-flux |
    sed -n 's/.* -o \([^ ]*\.o\) .*/\1/p')
  ninja -C "$build" -t deps "${objects[@]}" | awk '/^ / { print $1 }'
}

# One binary package for each Debian source package that the provider holds code from.
linked_debian_packages() {
  # shellcheck disable=SC2016 # dpkg-query expands its own format
  provider_inputs "$1" | grep '^/usr/' | sort -u | xargs realpath --no-symlinks |
    grep -vF -e "$LIBRARY_PREFIX/" -e "$ROOT/" | xargs dpkg-query --search | cut -d ' ' -f 1 |
    sed 's/[:,]$//' | sort -u |
    grep -v '^linux-libc-dev' | # the kernel's interface, which puts no code in a program
    xargs dpkg-query --show --showformat '${source:Package} ${source:Version} ${Package}\n' |
    sort -u -k 1,1
}

notice_heading() { printf '\n\n======== %s ========\n\n' "$1"; }

installed_package_notices() {
  local packages name version package
  packages=$(linked_debian_packages "$1") ||
    die "cannot tell which Debian packages the provider in $1 was built from"
  while read -r name version package; do
    notice_heading "$name $version"
    cat "/usr/share/doc/$package/copyright" || die "$package has no copyright file"
  done <<<"$packages"
}

# The parts of Zig's package that a cross-build links in.
zig_notices() {
  local part parts=(LICENSE lib/{libcxx,libcxxabi}/LICENSE.TXT)
  case $PLATFORM in
    linux_*) parts+=(lib/libunwind/LICENSE.TXT lib/libc/musl/COPYRIGHT) ;;
    windows_*) parts+=(lib/libunwind/LICENSE.TXT lib/libc/mingw/COPYING) ;;
  esac
  for part in "${parts[@]}"; do
    notice_heading "$(basename "$(dirname "$ZIG_HOME/ziglang/$part")") from $ZIG_PACKAGE"
    cat "$ZIG_HOME/ziglang/$part" || die "Zig's package has no $part"
  done
}

library_notices() {
  local notice
  # The notices of a cross-build's other libraries are all kept with those libraries.
  if [[ -n ${FLUX_CROSS_ROOT:-} ]]; then zig_notices; else installed_package_notices "$1"; fi
  for notice in "$LIBRARY_PREFIX"/share/notices/*; do
    [[ $notice != */googletest ]] || continue # only the tests link it
    notice_heading "$(head -n 1 "$notice")"
    tail -n +2 "$notice" || die "a library's notice is missing: run scripts/setup"
  done
}

# third_party_notices BUILD_FOLDER
third_party_notices() {
  local notices licence
  notices=$(library_notices "$1") || exit
  echo "The libraries in terraform-provider-flux, most by their Debian source package and version."
  echo "A package's terms may also cover files of that package that are not in this program."
  echo "$notices"
  # Debian's copyright files refer to the best-known licences, and do not quote them.
  for licence in /usr/share/common-licenses/*; do
    grep -qF "$licence" <<<"$notices" || continue
    notice_heading "$licence"
    cat "$licence"
  done
}
