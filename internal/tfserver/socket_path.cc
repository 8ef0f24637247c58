#include "internal/tfserver/socket_path.h"

#include <filesystem>

#include "internal/base/os/files.h"
#include "internal/base/os/paths.h"
#include "internal/base/os/sockets.h"
#include "internal/base/strings.h"

namespace flux::tfserver {
namespace {

constexpr std::string_view kSocketName = "/s";

// The path must fit a socket address, and pass unchanged through gRPC's URI, the handshake line
// and the shell command that -debug prints.
bool CanHoldSocket(std::string_view directory_prefix) {
  return std::filesystem::path(directory_prefix).is_absolute() &&
         directory_prefix.size() + os::kUniqueSuffixLength + kSocketName.size() <=
             os::MaxLocalSocketPathLength() &&
         directory_prefix.find_first_of("|%?#'") == std::string_view::npos &&
         !HasControlCharacter(directory_prefix);
}

}  // namespace

Result<SocketPath> SocketPath::Create() {
  std::string cause = "no temporary directory has a usable path";
  for (const std::string& parent : os::TemporaryDirectories()) {
    const std::string prefix = parent + "/plugin-";
    if (!CanHoldSocket(prefix)) continue;
    Result<std::string> directory = os::CreateUniqueDirectory(prefix);
    if (directory) return SocketPath(*std::move(directory));
    cause = directory.error().message;
  }
  return Fail(ErrorCode::kFailed,
              "cannot open a socket for Terraform to connect to: {}. Set TMPDIR to a writable "
              "directory with a short path.",
              cause);
}

SocketPath::~SocketPath() {
  if (directory_.empty()) return;
  std::error_code ignored;
  std::filesystem::remove(path(), ignored);
  std::filesystem::remove(directory_, ignored);
}

std::string SocketPath::path() const { return directory_ + std::string(kSocketName); }

}  // namespace flux::tfserver
