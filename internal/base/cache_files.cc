#include "internal/base/cache_files.h"

#include <algorithm>
#include <filesystem>
#include <utility>
#include <vector>

#include "internal/base/local_files.h"

namespace flux {

namespace fs = std::filesystem;

void MarkCacheFileUsed(const std::string& path) {
  std::error_code read_only;
  fs::last_write_time(path, fs::file_time_type::clock::now(), read_only);
}

void EvictCacheFiles(const std::string& directory, std::string_view prefix, size_t max_files,
                     uint64_t max_bytes) {
  const Result<std::vector<std::string>> names = ListLocalDirectory(directory);
  if (!names) return;
  std::vector<std::pair<fs::file_time_type, fs::path>> files;
  std::error_code error;  // a file whose time cannot be read counts as the oldest
  for (const std::string& name : *names) {
    if (!name.starts_with(prefix)) continue;
    const fs::path path = fs::path(directory) / name;
    files.emplace_back(fs::last_write_time(path, error), path);
  }
  std::ranges::sort(files, std::greater());
  uint64_t total = 0;
  for (size_t i = 0; i < files.size(); ++i) {
    const uint64_t size = fs::file_size(files[i].second, error);
    if (!error) total += size;
    if (i >= max_files || total > max_bytes) fs::remove(files[i].second, error);
  }
}

}  // namespace flux
