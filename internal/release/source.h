// Where Flux's manifests come from: the provider itself, a mirror, GitHub or a local directory.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "internal/base/context.h"
#include "internal/base/file_view.h"
#include "internal/http/client.h"
#include "internal/release/version.h"

namespace flux::release {

inline constexpr std::string_view kLatest = "latest";
inline constexpr std::string_view kGitHubReleases = "https://github.com/fluxcd/flux2/releases";

// Immutable, and cheap to copy.
struct Release {
  // What the files really are, which for `latest` or a local directory the request does not say.
  Version version;
  std::shared_ptr<const FileView> files;
  // Where in `files` the release is: rbac.yaml, policies.yaml and a file for each component.
  std::string directory;
  // Instead, `directory` holds a kustomization that builds a whole installation.
  bool is_overlay = false;
};

struct Request {
  std::string version;  // "v2.8.8" or kLatest
  // A mirror's URL or a local directory. Empty means kGitHubReleases.
  std::string manifests_path;
  // If it is set, the SHA-256 in hex that the downloaded archive must have.
  std::string sha256;
};

// Implementations are safe to share between threads.
class Source {
 public:
  virtual ~Source() = default;

  // The version that kLatest means at `manifests_path`. Get() accepts the answer.
  virtual Result<Version> ResolveLatest(const Context& context,
                                        std::string_view manifests_path) = 0;
  // The embedded version is downloaded only if the request has a digest. kNotFound if there is no
  // such release. kInvalid if the archive differs from that digest or, where the mirror has one,
  // from the release's checksum file; such an archive is not kept.
  virtual Result<Release> Get(const Context& context, const Request& request) = 0;
};

// A source that retries transient faults, and keeps downloads in memory for its own life and in
// `cache_directory` (see CacheDirectory(); empty for none) between runs. It resolves kLatest once
// for each mirror. A cache that is damaged or cannot be written changes only the speed.
std::shared_ptr<Source> NewSource(std::shared_ptr<http::Client> client,
                                  const std::string& cache_directory);

Result<Release> EmbeddedRelease();

// Whether `manifests_path` names a directory, whose files can change while the settings do not.
bool IsLocalDirectory(std::string_view manifests_path);

}  // namespace flux::release
