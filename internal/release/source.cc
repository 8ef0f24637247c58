#include "internal/release/source.h"

#include <map>
#include <mutex>

#include "internal/base/cancellable_mutex.h"
#include "internal/base/encoding.h"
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

std::string DigestOf(std::string_view archive) { return HexEncode(Sha256(archive)); }

// `expected` may be empty. `authority` says where it comes from.
Status CheckDigest(const Mirror& mirror, const Version& version, std::string_view digest,
                   std::string_view expected, std::string_view authority) {
  if (expected.empty() || EqualsIgnoringCase(digest, expected)) return {};
  return Refuse(
      "The Flux release has the wrong checksum",
      fmt::format("The manifests.tar.gz of Flux {} from {} has the SHA-256 {}, but {} is "
                  "{}. The archive was neither used nor cached. Check that the mirror has "
                  "the release unaltered, and that the checksum is that of this version.",
                  version.ToString(), mirror.origin(), digest, authority,
                  Quote(expected.substr(0, 100))));
}

Status CheckPin(const Mirror& mirror, const Version& version, std::string_view digest,
                std::string_view pin) {
  return CheckDigest(mirror, version, digest, pin, "manifests_sha256");
}

Status CheckAgainstChecksumFile(const Context& context, const Mirror& mirror,
                                const Version& version, std::string_view digest,
                                bool is_under_latest) {
  const std::string listed = TRY(mirror.FindChecksum(context, version, is_under_latest));
  return CheckDigest(mirror, version, digest, listed, "the one in the release's checksum file");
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
  struct Download {
    Release release;
    std::string digest;  // of its archive
  };

  // What one mirror has told us. The mutex is held across a download, so that many resources
  // share one; another mirror's users do not wait.
  struct Memory {
    CancellableMutex mutex{"another download from the same mirror"};
    std::optional<Version> latest;
    std::map<Version, Download> releases;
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
    if (version == EmbeddedVersion() && request.sha256.empty()) {
      std::call_once(embedded_once_, [this] { embedded_ = EmbeddedRelease(); });
      return embedded_;
    }

    Memory& memory = MemoryOf(mirror);
    const auto lock = TRY(memory.mutex.Lock(context));
    if (!memory.releases.contains(version)) {
      Result<Download> fetched = Fetch(context, mirror, version, request.sha256);
      // A mirror may keep its one release only under "latest".
      if (!FailedWith(fetched, ErrorCode::kNotFound) || !Latest(context, mirror, memory) ||
          !memory.releases.contains(version)) {
        Download download = TRY(std::move(fetched));
        memory.releases[version] = std::move(download);
      }
    }
    const Download& download = memory.releases[version];
    TRY(CheckPin(mirror, version, download.digest, request.sha256));
    return download.release;
  }

  // The disk has only archives that were checked against the checksum file, if there was one.
  Result<Download> Fetch(const Context& context, const Mirror& mirror, const Version& version,
                         std::string_view pin) const {
    const std::string key = fmt::format("checked {} {}", mirror.origin(), version.ToString());
    if (const std::optional<std::string> cached = disk_.Load(key);
        cached && CheckPin(mirror, version, DigestOf(*cached), pin)) {
      if (Result<FileMap> files = UnpackRelease(*cached, mirror.origin()))
        return Download{InMemory(version, *std::move(files)), DigestOf(*cached)};
    }
    const std::string archive = TRY(mirror.Download(context, version));
    const std::string digest = DigestOf(archive);
    TRY(CheckPin(mirror, version, digest, pin));
    TRY(CheckAgainstChecksumFile(context, mirror, version, digest, /*is_under_latest=*/false));
    FileMap files = TRY(UnpackRelease(archive, mirror.origin()));
    disk_.Store(key, archive);
    return Download{InMemory(version, std::move(files)), digest};
  }

  static Result<Version> Latest(const Context& context, const Mirror& mirror, Memory& memory) {
    if (!memory.latest) memory.latest = TRY(mirror.FindLatest(context));
    if (memory.latest) return *memory.latest;

    const std::string archive = TRY(mirror.Download(context, std::nullopt));
    FileMap files = TRY(UnpackRelease(archive, mirror.origin()));
    const std::optional<Version> version = Identify(files, std::nullopt);
    if (!version) {
      return Fail(
          ErrorCode::kInvalid,
          "cannot tell which Flux release is the latest at {}: its controller images match no "
          "release that this provider knows (up to {}). Set version, or have "
          "latest/download/manifests.tar.gz "
          "redirect to download/<version>/manifests.tar.gz",
          mirror.origin(), NewestKnownVersion().ToString());
    }
    const std::string digest = DigestOf(archive);
    TRY(CheckAgainstChecksumFile(context, mirror, *version, digest, /*is_under_latest=*/true));
    memory.latest = version;
    memory.releases.emplace(*version, Download{InMemory(*version, std::move(files)), digest});
    return *version;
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
