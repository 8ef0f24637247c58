#include "internal/release/source.h"

#include <map>
#include <mutex>

#include "internal/base/cancellable_mutex.h"
#include "internal/base/strings.h"
#include "internal/release/archive.h"
#include "internal/release/catalog.h"
#include "internal/release/disk_cache.h"
#include "internal/release/local_directory.h"
#include "internal/release/mirror.h"

namespace flux::release {
namespace {

constexpr std::string_view kSummary = "Cannot get the Flux manifests";

Result<FileMap> UnpackRelease(std::string_view archive, std::string_view origin) {
  const std::string attempt = fmt::format("reading the manifests.tar.gz from {}", origin);
  FileMap files = TRY(While(attempt, UnpackArchive(archive)));
  for (const char* name : {"rbac.yaml", "source-controller.yaml", "kustomize-controller.yaml"}) {
    if (!files.contains(name)) {
      return Fail(ErrorCode::kInvalid, "{}: it has no {}, so it is not a Flux release", attempt,
                  name);
    }
  }
  return files;
}

std::optional<Version> Identify(const FileMap& files, const std::optional<Version>& likely) {
  std::vector<std::string> texts;
  for (const auto& [name, content] : files) texts.push_back(content);
  return IdentifyRelease(texts, likely);
}

Release InMemory(Version version, FileMap files) {
  return {.version = std::move(version), .files = std::make_shared<MemoryFiles>(std::move(files))};
}

class CachingSource final : public Source {
 public:
  CachingSource(std::shared_ptr<http::Client> client, const std::string& cache_directory)
      : client_(std::move(client)),
        disk_(cache_directory.empty() ? "" : cache_directory + "/releases") {}

  Result<Version> ResolveLatest(const Context& context, std::string_view manifests_path) override {
    return WithSummary(kSummary, Resolve(context, manifests_path));
  }

  Result<Release> Get(const Context& context, const Request& request) override {
    return WithSummary(kSummary, Find(context, request));
  }

 private:
  // What one mirror has told us. The mutex is held across a download, so that many resources
  // share one; another mirror's users do not wait.
  struct Memory {
    CancellableMutex mutex{"another download from the same mirror"};
    std::optional<Version> latest;
    std::map<Version, Release> releases;
  };

  Result<Version> Resolve(const Context& context, std::string_view manifests_path) {
    if (IsLocalDirectory(manifests_path)) {
      return TRY(OpenLocalRelease(std::string(manifests_path), std::nullopt)).version;
    }
    const Mirror mirror = TRY(OpenMirror(manifests_path));
    Memory& memory = MemoryOf(mirror);
    const auto lock = TRY(memory.mutex.Lock(context));
    return Latest(context, mirror, memory);
  }

  Result<Release> Find(const Context& context, const Request& request) {
    const Version version =
        TRY(request.version == kLatest ? Resolve(context, request.manifests_path)
                                       : ParseVersion(request.version));
    if (IsLocalDirectory(request.manifests_path)) {
      return OpenLocalRelease(request.manifests_path, version);
    }
    const Mirror mirror = TRY(OpenMirror(request.manifests_path));
    if (version == EmbeddedVersion()) {
      std::call_once(embedded_once_, [this] { embedded_ = EmbeddedRelease(); });
      return embedded_;
    }

    Memory& memory = MemoryOf(mirror);
    const auto lock = TRY(memory.mutex.Lock(context));
    if (memory.releases.contains(version)) return memory.releases[version];
    Result<FileMap> files = Fetch(context, mirror, version);
    // A mirror may keep its one release only under "latest".
    if (FailedWith(files, ErrorCode::kNotFound) && Latest(context, mirror, memory) &&
        memory.releases.contains(version)) {
      return memory.releases[version];
    }
    Release release = InMemory(version, TRY(std::move(files)));
    return memory.releases[version] = std::move(release);
  }

  Result<FileMap> Fetch(const Context& context, const Mirror& mirror,
                        const Version& version) const {
    const std::string key = fmt::format("{} {}", mirror.origin(), version.ToString());
    if (const std::optional<std::string> cached = disk_.Load(key)) {
      if (Result<FileMap> files = UnpackRelease(*cached, mirror.origin())) return files;
    }
    const std::string archive = TRY(mirror.Download(context, version));
    FileMap files = TRY(UnpackRelease(archive, mirror.origin()));
    disk_.Store(key, archive);
    return files;
  }

  static Result<Version> Latest(const Context& context, const Mirror& mirror, Memory& memory) {
    if (!memory.latest) memory.latest = TRY(mirror.FindLatest(context));
    if (memory.latest) return *memory.latest;

    const std::string archive = TRY(mirror.Download(context, std::nullopt));
    FileMap files = TRY(UnpackRelease(archive, mirror.origin()));
    memory.latest = Identify(files, std::nullopt);
    if (!memory.latest) {
      return Fail(
          ErrorCode::kInvalid,
          "cannot tell which Flux release is the latest at {}: its controller images match no "
          "release that this provider knows (up to {}). Set version, or have "
          "latest/download/manifests.tar.gz "
          "redirect to download/<version>/manifests.tar.gz",
          mirror.origin(), NewestKnownVersion().ToString());
    }
    memory.releases.emplace(*memory.latest, InMemory(*memory.latest, std::move(files)));
    return *memory.latest;
  }

  Result<Mirror> OpenMirror(std::string_view manifests_path) const {
    Url url = TRY(While("reading manifests_path",
                        ParseUrl(manifests_path.empty() ? kGitHubReleases : manifests_path)));
    if (url.scheme != "http" && url.scheme != "https") {
      return Fail(ErrorCode::kInvalid,
                  "manifests_path must be an http or https URL or a directory, not a {} URL",
                  url.scheme);
    }
    return Mirror(*client_, std::move(url));
  }

  Memory& MemoryOf(const Mirror& mirror) {
    const std::lock_guard lock(mutex_);
    return memories_[mirror.origin()];
  }

  const std::shared_ptr<http::Client> client_;
  const DiskCache disk_;
  std::once_flag embedded_once_;
  Result<Release> embedded_;
  std::mutex mutex_;  // guards the map itself, whose entries never move or go
  std::map<std::string, Memory> memories_;
};

}  // namespace

std::shared_ptr<Source> NewSource(std::shared_ptr<http::Client> client,
                                  const std::string& cache_directory) {
  return std::make_shared<CachingSource>(std::move(client), cache_directory);
}

Result<Release> EmbeddedRelease() {
  FileMap files = TRY(UnpackRelease(EmbeddedArchive(), "the provider's build"));
  if (Identify(files, EmbeddedVersion()) != EmbeddedVersion()) {
    return Fail(ErrorCode::kFailed,
                "this provider was built with the manifests of a Flux release other than {}. "
                "Build it again with that release's archive or flux program",
                EmbeddedVersion().ToString());
  }
  return InMemory(EmbeddedVersion(), std::move(files));
}

bool IsLocalDirectory(std::string_view manifests_path) {
  return !manifests_path.empty() && !manifests_path.contains("://");
}

}  // namespace flux::release
