#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace flux::release {

// Archives kept between runs. Any number of threads and processes may share a directory. Nothing
// here fails: an entry that is damaged, or that another user could have written, is a miss.
class DiskCache {
 public:
  // Past this, the entries that were used longest ago go.
  static constexpr size_t kMaxEntries = 32;

  // With an empty `directory`, nothing is kept.
  explicit DiskCache(std::string directory) : directory_(std::move(directory)) {}

  std::optional<std::string> Load(std::string_view key) const;
  // Only a digest of `key` reaches the disk.
  void Store(std::string_view key, std::string_view archive) const;

 private:
  std::string PathOf(std::string_view key) const;

  std::string directory_;
};

}  // namespace flux::release
