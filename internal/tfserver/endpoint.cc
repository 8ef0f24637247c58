#include "internal/tfserver/endpoint.h"

#include <algorithm>
#include <filesystem>
#include <numeric>
#include <random>

#include "internal/base/environment.h"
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

// Terraform names a range. The order is random, since providers start side by side and
// Windows reserves runs of ports.
std::vector<Endpoint> LoopbackPorts() {
  constexpr size_t kMostTries = 100;
  const int64_t lowest =
      std::clamp<int64_t>(ParseInt(GetEnv("PLUGIN_MIN_PORT")).value_or(10'000), 1, 65'535);
  const int64_t highest =
      std::clamp<int64_t>(ParseInt(GetEnv("PLUGIN_MAX_PORT")).value_or(25'000), lowest, 65'535);
  std::vector<int64_t> ports(highest - lowest + 1);
  std::iota(ports.begin(), ports.end(), lowest);
  std::ranges::shuffle(ports, std::mt19937(std::random_device()()));
  ports.resize(std::min(ports.size(), kMostTries));
  std::vector<Endpoint> endpoints;
  endpoints.reserve(ports.size());
  for (const int64_t port : ports) endpoints.push_back({"tcp", fmt::format("127.0.0.1:{}", port)});
  return endpoints;
}

}  // namespace

Result<Endpoints> Endpoints::Create() {
  if (os::MaxLocalSocketPathLength() == 0) return Endpoints("");
  std::string cause = "no temporary directory has a usable path";
  for (const std::string& parent : os::TemporaryDirectories()) {
    const std::string prefix = parent + "/plugin-";
    if (!CanHoldSocket(prefix)) continue;
    Result<std::string> directory = os::CreateUniqueDirectory(prefix);
    if (directory) return Endpoints(*std::move(directory));
    cause = directory.error().message;
  }
  return Fail(ErrorCode::kFailed,
              "cannot open a socket for Terraform to connect to: {}. Set TMPDIR to a writable "
              "directory with a short path.",
              cause);
}

Endpoints::~Endpoints() {
  if (directory_.empty()) return;
  std::error_code ignored;
  std::filesystem::remove(directory_ + std::string(kSocketName), ignored);
  std::filesystem::remove(directory_, ignored);
}

std::vector<Endpoint> Endpoints::Candidates() const {
  if (directory_.empty()) return LoopbackPorts();
  return {{"unix", directory_ + std::string(kSocketName)}};
}

}  // namespace flux::tfserver
