#include "internal/release/disk_cache.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <tuple>
#include <vector>

#include "internal/base/encoding.h"
#include "internal/base/local_files.h"
#include "internal/base/log.h"
#include "internal/base/platform.h"
#include "internal/release/archive.h"
#include "internal/release/local_directory.h"

namespace flux::release {
namespace {

constexpr std::string_view kPrefix = "release-";
constexpr size_t kSealBytes = 32;

// An entry is this, then the archive. It covers the key, so a renamed entry is a miss too.
std::string Seal(std::string_view key, std::string_view archive) {
  return Sha256(Sha256(key) + Sha256(archive));
}

bool IsOurs(const std::string& path) {
  struct stat info{};
  return lstat(path.c_str(), &info) == 0 && S_ISREG(info.st_mode) && info.st_uid == geteuid() &&
         (info.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

}  // namespace

std::optional<std::string> DiskCache::Load(std::string_view key) const {
  const std::string path = PathOf(key);
  if (directory_.empty() || !IsOurs(path)) return std::nullopt;
  const Result<std::string> entry = ReadLocalFile(path, kSealBytes + kMaxArchiveBytes);
  if (!entry || entry->size() < kSealBytes) return std::nullopt;
  std::string archive = entry->substr(kSealBytes);
  if (!entry->starts_with(Seal(key, archive))) return std::nullopt;
  utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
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
  std::vector<std::tuple<time_t, long, std::string>> entries;
  for (const std::string& name : *names) {
    std::string path = fmt::format("{}/{}", directory_, name);
    struct stat info{};
    if (name.starts_with(kPrefix) && lstat(path.c_str(), &info) == 0) {
      const timespec modified = ModifiedAt(info);
      entries.emplace_back(modified.tv_sec, modified.tv_nsec, std::move(path));
    }
  }
  std::ranges::sort(entries, std::greater());
  for (size_t i = kMaxEntries; i < entries.size(); ++i) unlink(std::get<2>(entries[i]).c_str());
}

}  // namespace flux::release
