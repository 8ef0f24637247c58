// What a port to another system has to look at. Everything else keeps to POSIX.1-2024, but for
// posix_spawn_file_actions_addclosefrom_np in subprocess.cc and the certificate paths under /etc in
// http/tls.cc and git/tunnel.cc. macOS also lacks pipe2, SOCK_CLOEXEC and st_mtim.
#pragma once

namespace flux {

// Frees the process from the libraries and settings of the machine that it runs on. Call it first,
// before any thread starts.
void PreparePlatform();

}  // namespace flux
