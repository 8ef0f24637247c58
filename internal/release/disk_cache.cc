#include "internal/release/disk_cache.h"

#include "internal/base/cache_files.h"
#include "internal/base/encoding.h"
#include "internal/base/local_files.h"
#include "internal/base/log.h"
#include "internal/base/os/files.h"
#include "internal/release/archive.h"

namespace flux::release {
namespace {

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
  MarkCacheFileUsed(path);
  return archive;
}

void DiskCache::Store(std::string_view key, std::string_view archive) const {
  if (directory_.empty()) return;
  if (const Status stored = WritePrivateFile(PathOf(key), Seal(key, archive).append(archive))) {
    EvictCacheFiles(directory_, kPrefix, kMaxEntries);
  } else {
    Log(LogLevel::kDebug, "not caching the release: {}", stored.error().message);
  }
}

std::string DiskCache::PathOf(std::string_view key) const {
  return fmt::format("{}/{}{}", directory_, kPrefix, HexEncode(Sha256(key)));
}

}  // namespace flux::release
