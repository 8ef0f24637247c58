# The toolchain of every cross-build. scripts/lib/cross.sh installs it, and sets the variables.

set(FLUX_CROSS_ROOT $ENV{FLUX_CROSS_ROOT} CACHE PATH "One platform's compiler and libraries")
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES FLUX_CROSS_ROOT)
cmake_path(GET FLUX_CROSS_ROOT FILENAME platform)

if(platform MATCHES ^linux_)
  set(CMAKE_SYSTEM_NAME Linux)
  set(CMAKE_CXX_FLAGS_INIT -D_LARGEFILE64_SOURCE) # Abseil uses off64_t, which musl otherwise hides
elseif(platform MATCHES ^darwin_)
  set(CMAKE_SYSTEM_NAME Darwin)
  set(CMAKE_SYSTEM_VERSION 22) # the kernel of macOS 13
  set(CMAKE_INSTALL_NAME_TOOL false) # CMake demands it, but only shared libraries need it
else()
  set(CMAKE_SYSTEM_NAME Windows)
  set(CMAKE_RC_COMPILER x86_64-w64-mingw32-windres)
  set(CMAKE_RC_FLAGS_INIT --preprocessor=cpp)
  # Without these, each library's header declares its functions as those of a DLL.
  set(static CURL_STATICLIB LIBARCHIVE_STATIC NGHTTP2_STATICLIB PCRE2_STATIC RNP_STATIC
      UTF8PROC_STATIC YAML_CPP_STATIC_DEFINE YAML_DECLARE_STATIC)
  list(JOIN static " -D" static)
  set(CMAKE_C_FLAGS_INIT -D${static})
  set(CMAKE_CXX_FLAGS_INIT -D${static})
endif()
if(platform MATCHES _arm64$)
  set(CMAKE_SYSTEM_PROCESSOR aarch64)
else()
  set(CMAKE_SYSTEM_PROCESSOR x86_64)
endif()

set(CMAKE_C_COMPILER ${FLUX_CROSS_ROOT}/bin/clang)
set(CMAKE_CXX_COMPILER ${FLUX_CROSS_ROOT}/bin/clang++)
set(CMAKE_AR ${FLUX_CROSS_ROOT}/bin/ar CACHE FILEPATH "")
set(CMAKE_RANLIB ${FLUX_CROSS_ROOT}/bin/ranlib CACHE FILEPATH "")

set(CMAKE_FIND_ROOT_PATH ${FLUX_CROSS_ROOT}/libraries)
set(CMAKE_PREFIX_PATH ${FLUX_CROSS_ROOT}/libraries)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
set(ENV{PKG_CONFIG_LIBDIR} ${FLUX_CROSS_ROOT}/libraries/lib/pkgconfig)

set(ENV{CMAKE_TOOLCHAIN_FILE} ${CMAKE_CURRENT_LIST_DIR}/Probe.cmake)
