#include "internal/base/local_files.h"

#include <algorithm>
#include <filesystem>

#include "internal/base/environment.h"
#include "internal/base/os/files.h"
#include "internal/base/os/paths.h"
#include "internal/base/strings.h"

namespace flux {
namespace {

namespace fs = std::filesystem;

std::unexpected<Error> CannotOpenDirectory(std::string_view path, std::error_code error) {
  const bool missing =
      error == std::errc::no_such_file_or_directory || error == std::errc::not_a_directory;
  return Fail(missing ? ErrorCode::kNotFound : ErrorCode::kFailed,
              "cannot open the directory {}: {}", Quote(path), error.message());
}

}  // namespace

Result<std::string> ReadLocalFile(const std::string& path, size_t max_bytes) {
  std::string content;
  TRY(os::ReadFile(path, [&](std::string_view piece) -> Status {
    if (content.append(piece).size() <= max_bytes) return {};
    return Fail(ErrorCode::kInvalid, "{} is larger than the limit of {} bytes", path, max_bytes);
  }));
  return content;
}

Status WritePrivateFile(const std::string& path, std::string_view content) {
  os::CreatePrivateDirectories(fs::path(path).parent_path().string());
  return os::ReplaceWithPrivateFile(path, content);
}

Result<std::vector<std::string>> ListLocalDirectory(const std::string& path) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator it(path, error), end; !error && it != end; it.increment(error)) {
    names.push_back(it->path().filename().string());
  }
  if (error) return CannotOpenDirectory(path, error);
  std::ranges::sort(names);
  return names;
}

Result<std::string> ResolveLocalDirectory(const std::string& path) {
  std::error_code error;
  const fs::path resolved = fs::canonical(ExpandHome(path), error);
  if (!error && !fs::is_directory(resolved, error))
    error = std::make_error_code(std::errc::not_a_directory);
  if (error) return CannotOpenDirectory(path, error);
  return resolved.string();
}

std::string ExpandHome(std::string_view path) {
  const std::string home = os::HomeDirectory();
  if (home.empty() || !path.starts_with('~') || *fs::path(path).begin() != "~")
    return std::string(path);
  return home + std::string(path.substr(1));
}

std::string CacheDirectory() {
  if (std::string chosen = GetEnv("FLUX_PROVIDER_CACHE_DIR"); !chosen.empty()) return chosen;
  const std::string caches = os::UserCacheDirectory();
  return caches.empty() ? "" : caches + "/terraform-provider-flux";
}

}  // namespace flux
