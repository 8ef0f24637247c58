# For a project that a cross-built library configures and runs while it is itself configured, as RNP
# does to list OpenSSL's algorithms. It must be built for this machine.

set(CMAKE_C_COMPILER cc)
unset(ENV{PKG_CONFIG_LIBDIR})
