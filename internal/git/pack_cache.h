// Where fetched packs are kept between runs:
//
//   CACHE/git/<digest of the URL>/<commit>-<random>/pack-*.{pack,idx}
//
// The file "version-2" beside them notes that the server last spoke that version of the protocol.
//
// Each pack has a folder that appears in one rename and never changes, so concurrent runs need no
// lock. Its name says which commit's files it completes, if any. That is only a hint: any folder
// may be damaged or vanish at any time, and readers must then fetch again.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "internal/base/result.h"

namespace flux::git {

// A private folder that is removed with its content, unless it has been moved.
class TemporaryFolder {
 public:
  static Result<TemporaryFolder> CreateIn(const std::string& parent);
  // In the first of os::TemporaryDirectories() that can be written to.
  static Result<TemporaryFolder> Create();

  TemporaryFolder(TemporaryFolder&& other) noexcept : path_(std::exchange(other.path_, "")) {}
  ~TemporaryFolder();

  const std::string& path() const { return path_; }
  // Whether the folder has now gone.
  bool Remove() const;

 private:
  explicit TemporaryFolder(std::string path) : path_(std::move(path)) {}

  std::string path_;
};

struct CacheLimits {
  uint64_t total_bytes = uint64_t{1} << 30;  // beyond which the least recently used repositories go
  size_t packs_per_repository = 128;         // beyond which the repository starts afresh
};

class PackCache {
 public:
  struct Pack {
    std::string index_path;
    std::string commit;  // may be empty
  };

  // An empty `cache_directory` keeps nothing. `url` must have no credentials in it.
  PackCache(const std::string& cache_directory, std::string_view url, CacheLimits limits = {});

  // Oldest first.
  std::vector<Pack> Load() const;
  // A folder for a new pack, on the cache's file system.
  Result<TemporaryFolder> Stage() const;
  // Moves the folder into the cache if it can, and returns where the folder now is.
  std::string Keep(const TemporaryFolder& staged, std::string_view commit) const;
  // Brings the cache within its limits.
  void Evict() const;
  void Clear() const;

  bool SpeaksVersion2() const;
  void NoteVersion2(bool speaks) const;

 private:
  std::string root_;
  std::string repository_;
  CacheLimits limits_;
};

}  // namespace flux::git
