# shellcheck shell=bash
# Programs that run another platform's programs on linux_amd64. Call select_platform first.

# write_emulator COMMAND
# cross_build and tests/acceptance/test_platforms.py look for the same file.
write_emulator() {
  mkdir -p "$FLUX_CROSS_ROOT/bin"
  printf '#!/bin/sh\n%s "$@"\n' "$1" >"$FLUX_CROSS_ROOT/bin/run"
  chmod +x "$FLUX_CROSS_ROOT/bin/run"
}

install_emulator() {
  case $(dpkg --print-architecture):$PLATFORM in
    amd64:linux_arm64)
      unpack_server qemu-user-static usr/bin/qemu-aarch64-static
      write_emulator "exec '$TOOLS_BIN/qemu-aarch64-static'"
      ;;
    amd64:windows_amd64)
      install_debian_packages wine wine64
      # Without the overrides, Wine offers to download .NET and a browser engine.
      write_emulator "export WINEPREFIX=\"\${WINEPREFIX:-$FLUX_CROSS_ROOT/wine}\" LC_ALL=C.UTF-8
export WINEDEBUG=-all WINEDLLOVERRIDES=mscoree,mshtml=
exec /usr/lib/wine/wine64"
      quietly "$FLUX_CROSS_ROOT/bin/run" wineboot
      ;;
    *) die "this machine cannot run programs for $PLATFORM" ;;
  esac
}
