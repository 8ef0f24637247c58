# shellcheck shell=bash
# Cross-builds linux_arm64 on an amd64 machine. Debian's compiler and libraries for it are unpacked
# in the cache and not installed, so the machine's own packages are left alone.
# Sourcing this points LIBRARY_PREFIX at the libraries for arm64.

# shellcheck source=scripts/lib/packages.sh
source "$ROOT/scripts/lib/packages.sh"
# shellcheck source=scripts/lib/libraries.sh
source "$ROOT/scripts/lib/libraries.sh"

ARM64_CACHE=$FLUX_DEV_CACHE/arm64
ARM64_BUILD=$ROOT/build/arm64
export ARM64_ROOT=$ARM64_CACHE/root LIBRARY_PREFIX=$ARM64_CACHE/libraries
TOOLCHAIN_FLAGS=(--toolchain "$ROOT/cmake/Arm64.cmake")

ARM64_TOOLS=(
  binutils-aarch64-linux-gnu cpp-12-aarch64-linux-gnu gcc-12-aarch64-linux-gnu
  g++-12-aarch64-linux-gnu gcc-12-cross-base libgcc-12-dev-arm64-cross
  libstdc++-12-dev-arm64-cross qemu-user-static
)
# The last three hold the copyright files of their -dev packages.
ARM64_LIBRARIES=(
  libc6-dev linux-libc-dev "${LIBRARY_PACKAGES[@]}" libbz2-1.0 libprotobuf32 libre2-9
)

# download_debs ARCHITECTURE PACKAGE..., into the current folder, with a private package index.
download_debs() {
  local architecture=$1 index=$PWD/apt-$1
  shift
  local options=(-o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture"
    -o "Dir::State::lists=$index/lists" -o "Dir::Cache=$index/cache"
    -o Dir::State::status=/dev/null -o APT::Sandbox::User="$(id -un)")
  mkdir -p "$index"/{lists,cache/archives}/partial
  quietly apt-get "${options[@]}" update || true # as in install_debian_packages
  quietly apt-get "${options[@]}" download "$@"
}

# dpkg does not know these packages, so their terms are kept as those of a built library are.
keep_package_notices() {
  local package name version
  mkdir -p "$LIBRARY_PREFIX/share/notices"
  for package in libstdc++-12-dev-arm64-cross libc6-dev "${LIBRARY_PACKAGES[@]}"; do
    # shellcheck disable=SC2016 # dpkg-deb expands its own format
    read -r name version < <(dpkg-deb --show \
      --showformat '${source:Package} ${source:Version}\n' "$package"_*.deb)
    cat <(echo "$name $version") "$ARM64_ROOT/usr/share/doc/$package/copyright" \
      >"$LIBRARY_PREFIX/share/notices/$name"
  done
}

unpack_arm64_root() (
  recipe="${ARM64_TOOLS[*]} ${ARM64_LIBRARIES[*]}"
  stamp_matches "$ARM64_CACHE/root.stamp" "$recipe" && return
  step "Unpacking Debian's compiler and libraries for arm64"
  rm -rf "$ARM64_CACHE"
  mkdir -p "$ARM64_CACHE/scratch"
  cd "$ARM64_CACHE/scratch" || return
  download_debs amd64 "${ARM64_TOOLS[@]}"
  download_debs arm64 "${ARM64_LIBRARIES[@]}"
  for deb in *.deb; do dpkg-deb --extract "$deb" "$ARM64_ROOT"; done
  # RNP's CMake files fail on an OpenSSL that they can tell is static.
  for name in libcrypto libssl; do
    ln -sf "$name.a" "$ARM64_ROOT/usr/lib/aarch64-linux-gnu/$name.so"
  done
  keep_package_notices
  echo "$recipe" >"$ARM64_CACHE/root.stamp"
)

# Makes $ARM64_BUILD/terraform-provider-flux.
build_for_arm64() (
  exec 9>"$FLUX_DEV_CACHE/arm64.lock"
  flock 9 # checkouts share the cache
  unpack_arm64_root
  export LD_LIBRARY_PATH=$ARM64_ROOT/usr/lib/x86_64-linux-gnu # the assembler's and the linker's
  FLUX_DEV_CACHE=$ARM64_CACHE build_libraries
  step "Building for arm64"
  cd "$ROOT" || return
  quietly cmake --preset release -B "$ARM64_BUILD" "${TOOLCHAIN_FLAGS[@]}" -DBUILD_TESTING=OFF \
    -DCMAKE_PREFIX_PATH="$LIBRARY_PREFIX"
  cmake --build "$ARM64_BUILD" --parallel "$(nproc)" --target terraform-provider-flux
)
