#include "internal/release/local_directory.h"

#include <filesystem>
#include <vector>

#include "internal/base/local_files.h"
#include "internal/base/strings.h"
#include "internal/release/archive.h"
#include "internal/release/catalog.h"

namespace flux::release {
namespace {

namespace fs = std::filesystem;

// The whole file system, since an overlay may name a base anywhere beside or above it.
class MachineFiles final : public FileView {
 public:
  explicit MachineFiles(std::string root) : root_(std::move(root)) {}

  Result<Kind> Stat(std::string_view path) const override {
    std::error_code unreadable;
    const fs::file_status status = fs::status(Absolute(path), unreadable);
    if (fs::is_directory(status)) return Kind::kDirectory;
    return fs::is_regular_file(status) ? Kind::kFile : Kind::kMissing;
  }

  Result<std::string> Read(std::string_view path) const override {
    if (Stat(path) != Kind::kFile) {
      return Fail(ErrorCode::kNotFound, "there is no file {}", Quote(Absolute(path)));
    }
    return ReadLocalFile(Absolute(path), kMaxUnpackedBytes);
  }

  Result<std::vector<std::string>> List(std::string_view path) const override {
    return ListLocalDirectory(Absolute(path));
  }

 private:
  std::string Absolute(std::string_view path) const { return root_ + std::string(path); }

  const std::string root_;  // ends in a separator
};

}  // namespace

Result<Release> OpenLocalRelease(const std::string& path, const std::optional<Version>& requested) {
  const fs::path absolute = TRY(ResolveLocalDirectory(path));
  Release release{.files = std::make_shared<MachineFiles>(absolute.root_path().string()),
                  .directory = absolute.relative_path().generic_string()};

  bool is_unpacked = false;
  std::vector<std::string> manifests;
  const std::vector<std::string> names = TRY(release.files->List(release.directory));
  for (const std::string& name : names) {
    if (name == "kustomization.yaml" || name == "kustomization.yml" || name == "Kustomization") {
      release.is_overlay = true;
    } else if (name.ends_with(".yaml")) {
      is_unpacked |= name == "rbac.yaml";
      // One that cannot be read is reported by whatever needs it.
      manifests.push_back(release.files->Read(JoinPath(release.directory, name)).value_or(""));
    }
  }
  if (!release.is_overlay && !is_unpacked) {
    return Fail(ErrorCode::kInvalid,
                "the directory {} holds neither a kustomization.yaml nor the files of a Flux "
                "release's manifests.tar.gz",
                Quote(path));
  }

  // An overlay can change the images, so there they are only the last resort.
  std::optional<Version> version = IdentifyRelease(manifests, requested);
  if (requested && (!version || release.is_overlay)) version = requested;
  if (!version) {
    return Fail(ErrorCode::kInvalid,
                "cannot tell which Flux release the directory {} holds. Set version to that "
                "release in place of \"latest\"",
                Quote(path));
  }
  release.version = *version;
  return release;
}

}  // namespace flux::release
