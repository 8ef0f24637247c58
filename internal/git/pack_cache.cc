#include "internal/git/pack_cache.h"

#include <filesystem>
#include <map>
#include <tuple>

#include "internal/base/encoding.h"
#include "internal/base/local_files.h"
#include "internal/base/os/files.h"
#include "internal/base/os/paths.h"
#include "internal/git/address.h"

namespace flux::git {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kTemporaryPrefix = "flux-git-";
constexpr std::string_view kVersion2Note = "version-2";
constexpr std::chrono::hours kAbandonedAfter(24);

// Least recently changed first. Whatever cannot be read is left out.
std::multimap<fs::file_time_type, fs::path> EntriesOf(const fs::path& folder) {
  std::multimap<fs::file_time_type, fs::path> entries;
  std::error_code error;
  for (fs::directory_iterator it(folder, error), end; !error && it != end; it.increment(error)) {
    std::error_code vanished;
    const auto changed = it->last_write_time(vanished);
    if (!vanished) entries.emplace(changed, it->path());
  }
  return entries;
}

uint64_t SizeOf(const fs::path& folder) {
  uint64_t total = 0;
  std::error_code error;
  for (fs::recursive_directory_iterator it(folder, error), end; !error && it != end;
       it.increment(error)) {
    std::error_code not_a_file;
    const uint64_t size = it->file_size(not_a_file);
    if (!not_a_file) total += size;
  }
  return total;
}

void Remove(const fs::path& path) {
  std::error_code ignored;
  fs::remove_all(path, ignored);
}

}  // namespace

Result<TemporaryFolder> TemporaryFolder::CreateIn(const std::string& parent) {
  if (parent.empty()) return Fail(ErrorCode::kFailed, "no parent was given for a temporary folder");
  std::string path = TRY(os::CreateUniqueDirectory(fmt::format("{}/{}", parent, kTemporaryPrefix)));
  return TemporaryFolder(std::move(path));
}

Result<TemporaryFolder> TemporaryFolder::Create() {
  for (const std::string& parent : os::TemporaryDirectories()) {
    if (auto folder = CreateIn(parent)) return folder;
  }
  return Fail(ErrorCode::kFailed,
              "cannot create a temporary folder for the objects fetched from Git. Set TMPDIR to a "
              "writable folder");
}

TemporaryFolder::~TemporaryFolder() {
  if (!path_.empty()) Remove();
}

bool TemporaryFolder::Remove() const {
  std::error_code error;
  fs::remove_all(path_, error);
  return !error;
}

PackCache::PackCache(const std::string& cache_directory, std::string_view url, CacheLimits limits)
    : limits_(limits) {
  if (cache_directory.empty()) return;
  root_ = cache_directory + "/git";
  repository_ = root_ + "/" + HexEncode(Sha256(url)).substr(0, 32);
}

std::vector<PackCache::Pack> PackCache::Load() const {
  std::vector<Pack> packs;
  const auto folders = EntriesOf(repository_);
  if (folders.size() - (SpeaksVersion2() && !folders.empty()) > limits_.packs_per_repository) {
    Clear();
    return packs;
  }
  for (const auto& [changed, folder] : folders) {
    const std::string commit = folder.filename().string().substr(0, 40);
    for (const auto& [written, file] : EntriesOf(folder)) {
      if (file.extension() == ".idx")
        packs.push_back({file.string(), IsObjectId(commit) ? commit : ""});
    }
  }
  std::error_code read_only;
  fs::last_write_time(repository_, fs::file_time_type::clock::now(), read_only);
  return packs;
}

Result<TemporaryFolder> PackCache::Stage() const {
  os::CreatePrivateDirectories(root_);
  return TemporaryFolder::CreateIn(root_);
}

std::string PackCache::Keep(const TemporaryFolder& staged, std::string_view commit) const {
  os::CreatePrivateDirectories(repository_);
  const std::string unique =
      fs::path(staged.path()).filename().string().substr(kTemporaryPrefix.size());
  const std::string kept =
      fmt::format("{}/{}-{}", repository_, commit.empty() ? "objects" : commit, unique);
  std::error_code error;
  fs::rename(staged.path(), kept, error);
  return error ? staged.path() : kept;
}

void PackCache::Clear() const {
  if (!repository_.empty()) Remove(repository_);
}

bool PackCache::SpeaksVersion2() const {
  std::error_code unknown;
  return !repository_.empty() && fs::exists(fs::path(repository_) / kVersion2Note, unknown);
}

void PackCache::NoteVersion2(bool speaks) const {
  if (repository_.empty() || speaks == SpeaksVersion2()) return;
  const fs::path note = fs::path(repository_) / kVersion2Note;
  if (speaks) {
    std::ignore = WritePrivateFile(note.string(), "");
  } else {
    Remove(note);
  }
}

void PackCache::Evict() const {
  const auto entries = EntriesOf(root_);
  uint64_t kept = 0;
  for (auto entry = entries.rbegin(); entry != entries.rend(); ++entry) {
    const auto& [changed, path] = *entry;
    if (path.filename().string().starts_with(kTemporaryPrefix)) {
      if (fs::file_time_type::clock::now() - changed > kAbandonedAfter) Remove(path);
    } else if (const uint64_t size = SizeOf(path); kept + size > limits_.total_bytes) {
      Remove(path);
    } else {
      kept += size;
    }
  }
}

}  // namespace flux::git
