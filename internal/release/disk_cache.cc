#include "internal/release/disk_cache.h"

#include <algorithm>
#include <filesystem>
#include <utility>
#include <vector>

#include "internal/base/encoding.h"
#include "internal/base/local_files.h"
#include "internal/base/log.h"
#include "internal/base/os/files.h"
#include "internal/release/archive.h"

namespace flux::release {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPrefix = "release-";
constexpr size_t kSealBytes = 32;

// An entry is this, then the archive. It covers the key, so a renamed entry is a miss too.
std::string Seal(std::string_view key, std::string_view archive) {
  return Sha256(Sha256(key) + Sha256(archive));
}

}  // namespace

std::optional<std::string> DiskCache::Load(std::string_view key) const {
  const std::string path = PathOf(key);
  if (directory_.empty() || !os::IsWritableOnlyByUser(path)) return std::nullopt;
  const Result<std::string> entry = ReadLocalFile(path, kSealBytes + kMaxArchiveBytes);
  if (!entry || entry->size() < kSealBytes) return std::nullopt;
  std::string archive = entry->substr(kSealBytes);
  if (!entry->starts_with(Seal(key, archive))) return std::nullopt;
  std::error_code read_only;
  fs::last_write_time(path, fs::file_time_type::clock::now(), read_only);
  return archive;
}

void DiskCache::Store(std::string_view key, std::string_view archive) const {
  if (directory_.empty()) return;
  if (const Status stored = WritePrivateFile(PathOf(key), Seal(key, archive).append(archive))) {
    Evict();
  } else {
    Log(LogLevel::kDebug, "not caching the release: {}", stored.error().message);
  }
}

std::string DiskCache::PathOf(std::string_view key) const {
  return fmt::format("{}/{}{}", directory_, kPrefix, HexEncode(Sha256(key)));
}

// What a killed run left half written has the same prefix, and so goes in its turn.
void DiskCache::Evict() const {
  const Result<std::vector<std::string>> names = ListLocalDirectory(directory_);
  if (!names) return;
  std::vector<std::pair<fs::file_time_type, fs::path>> entries;
  std::error_code ignored;  // an entry whose time cannot be read counts as the oldest
  for (const std::string& name : *names) {
    if (!name.starts_with(kPrefix)) continue;
    const fs::path path = fs::path(directory_) / name;
    entries.emplace_back(fs::last_write_time(path, ignored), path);
  }
  std::ranges::sort(entries, std::greater());
  for (size_t i = kMaxEntries; i < entries.size(); ++i) fs::remove(entries[i].second, ignored);
}

}  // namespace flux::release
