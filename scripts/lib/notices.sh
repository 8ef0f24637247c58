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

library_notices() {
  local notice
  # A cross-build uses no installed package: all of its notices are kept with its libraries.
  [[ -n ${ARM64_ROOT:-} ]] || installed_package_notices "$1"
  for notice in "$LIBRARY_PREFIX"/share/notices/*; do
    notice_heading "$(head -n 1 "$notice")"
    tail -n +2 "$notice" || die "a library's notice is missing: run scripts/setup"
  done
}

# third_party_notices BUILD_FOLDER
third_party_notices() {
  local notices licence
  notices=$(library_notices "$1") || exit
  echo "The libraries in terraform-provider-flux, each by its Debian source package and version."
  echo "A package's terms may also cover files of that package that are not in this program."
  echo "$notices"
  # Debian's copyright files refer to the best-known licences, and do not quote them.
  for licence in /usr/share/common-licenses/*; do
    grep -qF "$licence" <<<"$notices" || continue
    notice_heading "$licence"
    cat "$licence"
  done
}
