#include "internal/release/local_directory.h"

#include <dirent.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "internal/base/c_handle.h"
#include "internal/base/local_files.h"
#include "internal/base/strings.h"
#include "internal/release/archive.h"
#include "internal/release/catalog.h"

namespace flux::release {
namespace {

std::unexpected<Error> CannotOpen(std::string_view path) {
  const int number = errno;
  return Fail(number == ENOENT || number == ENOTDIR ? ErrorCode::kNotFound : ErrorCode::kFailed,
              "cannot open the directory {}: {}", Quote(path),
              std::generic_category().message(number));
}

// The whole file system, since an overlay may name a base anywhere beside or above it.
class MachineFiles final : public FileView {
 public:
  Result<Kind> Stat(std::string_view path) const override {
    struct stat info{};
    if (stat(Absolute(path).c_str(), &info) != 0) return Kind::kMissing;
    if (S_ISDIR(info.st_mode)) return Kind::kDirectory;
    return S_ISREG(info.st_mode) ? Kind::kFile : Kind::kMissing;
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
  static std::string Absolute(std::string_view path) { return fmt::format("/{}", path); }
};

}  // namespace

Result<std::vector<std::string>> ListLocalDirectory(const std::string& path) {
  const CHandle<DIR, closedir> directory(opendir(path.c_str()));
  if (!directory) return CannotOpen(path);
  std::vector<std::string> names;
  while (const dirent* entry = readdir(directory.get())) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  std::ranges::sort(names);
  return names;
}

Result<Release> OpenLocalRelease(const std::string& path, const std::optional<Version>& requested) {
  const CHandle<char, std::free> absolute(realpath(ExpandHome(path).c_str(), nullptr));
  if (!absolute) return CannotOpen(path);
  Release release{.files = std::make_shared<MachineFiles>(), .directory = absolute.get() + 1};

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
