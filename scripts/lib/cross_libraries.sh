# shellcheck shell=bash
# Builds for another platform, from Debian's source packages, the libraries that this machine's own
# build takes from Debian's archives.

# shellcheck source=scripts/lib/packages.sh
source "$ROOT/scripts/lib/packages.sh"
# shellcheck source=scripts/lib/libraries.sh
source "$ROOT/scripts/lib/libraries.sh"

declare -A OPENSSL_TARGETS=(
  [linux_amd64]=linux-x86_64
  [linux_arm64]=linux-aarch64
  [darwin_amd64]=darwin64-x86_64
  [darwin_arm64]=darwin64-arm64
  [windows_amd64]=mingw64
)

with_openssl_configure() (
  cd "$1" || return
  tools=$FLUX_CROSS_ROOT/bin
  quietly env CC="$tools/clang" AR="$tools/ar" RANLIB="$tools/ranlib" CFLAGS=-O2 \
    perl Configure "${OPENSSL_TARGETS[$PLATFORM]}" --prefix=/ --libdir=lib "${@:3}"
  quietly make -j "$(nproc)" build_libs
  quietly make install_dev DESTDIR="$LIBRARY_PREFIX"
  rm "$LIBRARY_PREFIX"/lib/pkgconfig/{openssl,libssl,libcrypto}.pc # they name the prefix /
)

# For the libraries that have a project in cmake/cross.
with_our_cmake_files() {
  local name=${1%/*}
  run_cmake "$ROOT/cmake/cross/${name##*/}" "$2" -DSOURCE="$1" "${@:3}"
}

# zlib's CMake files always build a shared library too.
with_zlib_configure() (
  cd "$1" || return
  tools=$FLUX_CROSS_ROOT/bin
  quietly env CC="$tools/clang" AR="$tools/ar" RANLIB="$tools/ranlib" CFLAGS='-O2 -fPIC' \
    ./configure --static --prefix="$LIBRARY_PREFIX"
  quietly make -j "$(nproc)" install
)

# keep_package_notice PACKAGE, for an installed package whose content ends up in the program.
keep_package_notice() {
  mkdir -p "$LIBRARY_PREFIX/share/notices"
  # shellcheck disable=SC2016 # dpkg-query expands its own format
  dpkg-query --show --showformat '${source:Package} ${source:Version}\n' "$1" |
    cat - "/usr/share/doc/$1/copyright" >"$LIBRARY_PREFIX/share/notices/$1"
}

# Debian's source leaves out the tables that RE2's scripts generate.
with_re2_tables() {
  install_debian_packages unicode-data
  keep_package_notice unicode-data
  perl "$1/re2/make_perl_groups.pl" >"$1/re2/perl_groups.cc"
  sed -i '/^from six/d' "$1/re2/unicode.py" # only a download would use it
  local table
  for table in casefold groups; do
    "$TOOLS_BIN/python" "$1/re2/make_unicode_$table.py" >"$1/re2/unicode_$table.cc"
  done
  run_cmake "$@"
}

# link_headers PACKAGE PATH..., for a library that is only headers, and so suits every platform.
link_headers() {
  keep_package_notice "$1"
  shift
  mkdir -p "$LIBRARY_PREFIX/include"
  ln -sf "${@/#//usr/include/}" "$LIBRARY_PREFIX/include"
}

build_cross_libraries() {
  link_headers libfmt-dev fmt
  link_headers libmsgpack-cxx-dev msgpack msgpack.hpp
  link_headers rapidjson-dev rapidjson

  # The provider loads no configuration, engine or module into OpenSSL.
  build_from_source with_openssl_configure openssl 3.0 no-shared no-tests no-dso no-engine \
    no-autoload-config no-legacy no-async no-ui-console
  build_from_source with_zlib_configure zlib 1:1.3
  build_from_source with_our_cmake_files bzip2 1.0
  build_from_source with_our_cmake_files http-parser 2.9
  build_library pcre2 10.42 -DPCRE2_BUILD_PCRE2GREP=OFF -DPCRE2_BUILD_TESTS=OFF
  build_library json-c 0.16 -DDISABLE_WERROR=ON -DBUILD_APPS=OFF -DDISABLE_EXTRA_LIBS=ON
  build_library nghttp2 1.64 -DENABLE_LIB_ONLY=ON -DBUILD_STATIC_LIBS=ON -DENABLE_DOC=OFF
  build_library libyaml 0.2 -DINSTALL_LIB_DIR=lib -DYAML_STATIC_LIB_NAME=yaml
  build_library yaml-cpp 0.7 -DYAML_CPP_BUILD_TESTS=OFF -DYAML_CPP_BUILD_TOOLS=OFF
  build_library utf8proc 2.8
  build_from_source with_re2_tables re2 20220601 -DRE2_BUILD_TESTING=OFF
  # Abseil's types differ before and after C++17, so gRPC is built as the provider is.
  build_library abseil 20220623 -DCMAKE_CXX_STANDARD=17 -DABSL_PROPAGATE_CXX_STD=ON
  build_from_source with_our_cmake_files protobuf 3.21.12-3
  build_from_source with_our_cmake_files grpc 1.51.1-3 -DCMAKE_CXX_STANDARD=17
  # The provider reads plain tar, and decompresses it itself.
  build_library libarchive 3.7 -DENABLE_{OPENSSL,LIBB2,LZ4,LZMA,ZSTD,ZLIB,BZip2,LIBXML2,EXPAT}=OFF \
    -DENABLE_{PCREPOSIX,PCRE2POSIX,CNG,TAR,CPIO,CAT,UNZIP,XATTR,ACL,ICONV,TEST,WERROR}=OFF
  build_library googletest 1.12
  build_libraries
}
