#include "internal/tfserver/socket_path.h"

#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "internal/base/environment.h"
#include "internal/base/strings.h"

namespace flux::tfserver {
namespace {

constexpr std::string_view kSocketName = "/s";

// The path must fit a socket address, and pass unchanged through gRPC's URI, the handshake line
// and the shell command that -debug prints.
bool CanHoldSocket(std::string_view directory) {
  return directory.size() + kSocketName.size() < sizeof(sockaddr_un::sun_path) &&
         directory.find_first_of("|%?#'") == std::string_view::npos &&
         !HasControlCharacter(directory);
}

}  // namespace

Result<SocketPath> SocketPath::Create() {
  for (const std::string& parent : {GetEnv("TMPDIR"), std::string("/tmp")}) {
    std::string directory = parent + "/plugin-XXXXXX";
    if (parent.starts_with('/') && CanHoldSocket(directory) && mkdtemp(directory.data())) {
      return SocketPath(std::move(directory));
    }
  }
  return Fail(ErrorCode::kFailed,
              "cannot make a directory for the plugin's socket in /tmp: {}. Set TMPDIR to a "
              "writable directory with a short path.",
              std::generic_category().message(errno));
}

SocketPath::~SocketPath() {
  if (directory_.empty()) return;
  unlink(path().c_str());
  rmdir(directory_.c_str());
}

std::string SocketPath::path() const { return directory_ + std::string(kSocketName); }

}  // namespace flux::tfserver
