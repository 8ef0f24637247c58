// What a port to another system has to change. Everything else keeps to the parts of POSIX that
// Linux and macOS share.
#pragma once

#include <spawn.h>
#include <sys/stat.h>

#include <optional>
#include <string>

#include "internal/base/unique_fd.h"

namespace flux {

// Frees the process from the libraries and settings of the machine that it runs on. Call it first,
// before any thread starts.
void PreparePlatform();

struct Pipe {
  UniqueFd reader;
  UniqueFd writer;
};

// No child process inherits these. On failure they give nothing, and set errno.
std::optional<Pipe> OpenPipe();
UniqueFd OpenNonBlockingUnixSocket();

// Leaves the child only its standard streams, whatever the libraries have opened.
void CloseOtherFilesOnSpawn(posix_spawn_file_actions_t& files);

timespec ModifiedAt(const struct stat& file);

// The authorities that the machine trusts: SSL_CERT_FILE and SSL_CERT_DIR, or else the system's
// own. The bundle is empty if there is none.
std::string TrustedCertificateBundle();
std::string TrustedCertificateFolders();

}  // namespace flux
