# shellcheck shell=bash
# Builds, from Debian's source packages, the libraries whose Debian 12 archives are too old or
# cannot be linked statically. docs/development.md gives the reason for each.

SOURCE_INDEX=
SCRATCH=$FLUX_DEV_CACHE/scratch
TOOLCHAIN_FLAGS=() # for CMake; empty for this machine's own platform

# apt, with a private list of sources and private state: the machine's own are left alone.
source_apt() {
  local program=$1
  shift
  "$program" -o "Dir::Etc::sourcelist=$SOURCE_INDEX/sources.list" -o Dir::Etc::sourceparts=- \
    -o "Dir::State::lists=$SOURCE_INDEX/lists" -o "Dir::Cache=$SOURCE_INDEX/cache" \
    -o APT::Sandbox::User="$(id -un)" "$@"
}

configured_mirror() {
  # shellcheck disable=SC2016 # apt expands $(REPO_URI)
  apt-get indextargets --format '$(REPO_URI)' "Label: $1" | head -n 1
}

prepare_source_index() {
  [[ -z $SOURCE_INDEX ]] || return 0
  local mirror security options='[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]'
  [[ -n $(configured_mirror Debian) ]] || quietly as_root apt-get update || true
  mirror=$(configured_mirror Debian)
  security=$(configured_mirror Debian-Security)
  [[ -n $mirror ]] || die "apt has no Debian mirror configured"
  SOURCE_INDEX=$SCRATCH/apt
  mkdir -p "$SOURCE_INDEX"/{lists,cache/archives}/partial
  {
    echo "deb-src $options $mirror bookworm main"
    echo "deb-src $options $mirror trixie main"
    [[ -z $security ]] || printf "deb-src $options $security %s-security main\n" bookworm trixie
  } >"$SOURCE_INDEX/sources.list"
  quietly source_apt apt-get update
}

# Unpacks into the current folder the newest Debian revision of a series that the mirror serves.
# A mirror may list a revision that it no longer holds.
unpack_source() {
  local name=$1 series=$2 version
  for version in $(source_apt apt-cache madison "$name" |
    awk -v series="$series" 'index($3, series) == 1 && substr($3, length(series) + 1) !~ /^[0-9]/ {
      print $3 }' | sort -urV); do
    source_apt apt-get source "$name=$version" >/dev/null 2>&1 && return
  done
  die "the Debian mirror has no source package for $name $series"
}

# keep_notice NAME SOURCE_FOLDER FILE, for scripts/package: the name and version, then the terms.
keep_notice() {
  mkdir -p "$(dirname "$3")"
  {
    echo "$1 $(dpkg-parsechangelog -l "$2/debian/changelog" -S Version)"
    cat "$2/debian/copyright"
  } >"$3"
}

# build_from_source BUILDER NAME SERIES FLAG...
# Runs BUILDER SOURCE_FOLDER BUILD_FOLDER FLAG..., unless the library was built with these flags.
build_from_source() {
  local builder=$1 name=$2 series=$3 recipe="${*:2}"
  shift 3
  local stamp=$LIBRARY_PREFIX/$name.stamp work=$SCRATCH/$name
  local notice=$LIBRARY_PREFIX/share/notices/$name
  stamp_matches "$stamp" "$recipe" && [[ -f $notice ]] && return
  step "Building $name $series"
  prepare_source_index
  rm -rf "$work" "$stamp"
  mkdir -p "$work"
  (cd "$work" && unpack_source "$name" "$series")
  local sources=("$work/$name"-*/)
  "$builder" "${sources[0]%/}" "$work/build" "$@"
  keep_notice "$name" "${sources[0]}" "$notice"
  echo "$recipe" >"$stamp"
  rm -rf "$work"
}

# run_cmake PROJECT_FOLDER BUILD_FOLDER FLAG...
run_cmake() {
  quietly cmake -S "$1" -B "$2" -G Ninja \
    -DCMAKE_BUILD_TYPE=Release -DCMAKE_C_FLAGS_RELEASE='-O2 -DNDEBUG' \
    -DCMAKE_CXX_FLAGS_RELEASE='-O2 -DNDEBUG' -DCMAKE_POSITION_INDEPENDENT_CODE=ON \
    -DCMAKE_INSTALL_PREFIX="$LIBRARY_PREFIX" -DCMAKE_INSTALL_LIBDIR=lib \
    -DBUILD_SHARED_LIBS=OFF -DBUILD_TESTING=OFF "${TOOLCHAIN_FLAGS[@]}" "${@:3}"
  quietly cmake --build "$2" --parallel "$(nproc)" --target install
}

# Makes the changes to a library that its options cannot.
adapt_source() {
  case ${1##*/} in
    curl-*) # It calls a framework for the sake of NAT64 addresses, and those need Apple's SDK.
      sed -i -e 's/if(APPLE AND NOT ENABLE_ARES)/if(FALSE)/' \
        -e '/define CURL_MACOS_CALL_COPYPROXIES/d' "$1"/{CMakeLists.txt,lib/curl_setup.h}
      ;;
    abseil-*) # It calls one for the local time zone, and has flags for AES that Zig does not take.
      sed -i -e 's/defined(__APPLE__)/0/' -e '/find_library(CoreFoundation/d' \
        "$1"/absl/time/{CMakeLists.txt,internal/cctz/src/time_zone_lookup.cc}
      echo 'set(ABSL_RANDOM_RANDEN_COPTS "")' >>"$1/absl/copts/AbseilConfigureCopts.cmake"
      ;;
    libarchive-*) # On Windows it would convert a file's name, which Flux takes byte for byte.
      sed -i 's/if (tar->pax_hdrcharset_binary)/if (1)/' \
        "$1/libarchive/archive_read_support_format_tar.c"
      ;;
    libgit2-*) # Only a DLL needs its resource file.
      sed -i '/set(SRC_RC/d' "$1/src/libgit2/CMakeLists.txt"
      ;;
    rnp-*) # Its programs do not link for Windows, and its pkg-config file needs a shared OpenSSL.
      sed -i -E '/add_subdirectory\(src\/(examples|rnp|rnpkeys)\)/d' "$1/CMakeLists.txt"
      sed -i '/^get_linked_libs/d' "$1/src/lib/CMakeLists.txt"
      ;;
  esac
}

with_own_cmake_files() {
  adapt_source "$1"
  # Debian's patches to RNP take its version and date from these two variables.
  DEB_VERSION=$(dpkg-parsechangelog -l "$1/debian/changelog" -S Version) \
  SOURCE_DATE_EPOCH=$(dpkg-parsechangelog -l "$1/debian/changelog" -S Timestamp) run_cmake "$@"
}

# build_library NAME SERIES CMAKE_FLAG...
build_library() { build_from_source with_own_cmake_files "$@"; }

build_libraries() {
  # Our own transports carry Git, so libgit2 needs neither TLS nor SSH.
  build_library libgit2 1.9 -DBUILD_TESTS=OFF -DBUILD_CLI=OFF -DREGEX_BACKEND=pcre2 \
    -DUSE_HTTP_PARSER=http-parser -DUSE_GSSAPI=OFF -DUSE_NTLMCLIENT=OFF -DUSE_SSH=OFF \
    -DUSE_HTTPS=OFF -DUSE_SHA1=CollisionDetection -DUSE_SHA256=Builtin
  build_library libssh2 1.11 -DCRYPTO_BACKEND=OpenSSL -DBUILD_EXAMPLES=OFF \
    -DENABLE_ZLIB_COMPRESSION=OFF
  build_library curl 8 -DHTTP_ONLY=ON -DCURL_USE_OPENSSL=ON -DUSE_NGHTTP2=ON \
    -DBUILD_CURL_EXE=OFF -DBUILD_EXAMPLES=OFF -DBUILD_LIBCURL_DOCS=OFF -DBUILD_MISC_DOCS=OFF \
    -DENABLE_CURL_MANUAL=OFF -DCURL_USE_LIBPSL=OFF -DCURL_USE_LIBSSH2=OFF -DUSE_LIBIDN2=OFF \
    -DCURL_BROTLI=OFF -DCURL_ZSTD=OFF -DCURL_DISABLE_NETRC=ON -DCURL_DISABLE_NTLM=ON \
    -DCURL_CA_BUNDLE=none -DCURL_CA_PATH=none -DCURL_DISABLE_OPENSSL_AUTO_LOAD_CONFIG=ON
  build_library rnp 0.16 -DCRYPTO_BACKEND=openssl -DENABLE_DOC=OFF -DDOWNLOAD_GTEST=OFF \
    -DDOWNLOAD_RUBYRNP=OFF
  rm -rf "$SCRATCH"
  SOURCE_INDEX=
}
