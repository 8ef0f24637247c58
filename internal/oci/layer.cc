#include "internal/oci/layer.h"

#include <algorithm>
#include <string>
#include <vector>

#include "internal/base/strings.h"
#include "internal/base/tar_reader.h"
#include "internal/oci/limits.h"

namespace flux::oci {
namespace {

// Byte order, but with the slash first, so that what a directory holds comes directly after it.
bool PathLess(std::string_view a, std::string_view b) {
  const auto [in_a, in_b] = std::ranges::mismatch(a, b);
  if (in_a == a.end() || in_b == b.end()) return in_b != b.end();
  const auto rank = [](unsigned char c) { return c == '/' ? -1 : int{c}; };
  return rank(*in_a) < rank(*in_b);
}

bool IsBelow(std::string_view path, std::string_view directory) {
  return directory.empty() || (ConsumePrefix(path, directory) && path.starts_with('/'));
}

class LayerFiles final : public FileView {
 public:
  explicit LayerFiles(std::unique_ptr<os::OpenFile> content) : content_(std::move(content)) {}

  // To build the view, call these two for each entry and its content, and then Finish().
  Status AddEntry(const TarEntry& entry);
  Status AddContent(std::string_view piece);
  Status Finish();

  Result<Kind> Stat(std::string_view path) const override;
  Result<std::string> Read(std::string_view path) const override;
  Result<std::vector<std::string>> List(std::string_view path) const override;

 private:
  // A directory that holds anything need not have an entry.
  struct Entry {
    uint32_t path_offset;
    uint32_t content_offset;
    uint32_t content_size;
    uint16_t path_size;
    bool is_directory;
  };
  static_assert(kMaxUnpackedBytes <= UINT32_MAX && kMaxTotalPathBytes <= UINT32_MAX &&
                kMaxPathBytes <= UINT16_MAX);
  using Position = std::vector<Entry>::const_iterator;

  std::string_view PathOf(const Entry& entry) const {
    return std::string_view(paths_).substr(entry.path_offset, entry.path_size);
  }
  // The entry for `path`, or else the one that would follow it.
  Position Seek(std::string_view path) const {
    return std::ranges::lower_bound(entries_, path, PathLess,
                                    [&](const Entry& entry) { return PathOf(entry); });
  }

  std::unique_ptr<os::OpenFile> content_;  // every file's, end to end
  uint32_t content_size_ = 0;
  std::string unwritten_;
  std::string paths_;  // end to end
  std::vector<Entry> entries_;
};

Status LayerFiles::AddEntry(const TarEntry& entry) {
  const std::string& written = entry.path_as_written;
  if (written.empty() || written.contains('\\') || written.contains("../")) {
    return Fail(ErrorCode::kInvalid,
                R"(Flux refuses its entry {}: a path must not be empty, or hold "../" or a )"
                "backslash",
                Quote(written));
  }
  if (entry.kind == TarEntry::Kind::kSymbolicLink) return {};
  const bool is_directory = entry.kind == TarEntry::Kind::kDirectory;
  if (entry.kind == TarEntry::Kind::kOther || (entry.path.empty() && !is_directory)) {
    return Fail(ErrorCode::kInvalid, "its entry {} is not a regular file, a directory or a link",
                Quote(written));
  }
  if (entry.path.empty()) return {};
  if (paths_.size() + entry.path.size() > kMaxTotalPathBytes) {
    return Fail(ErrorCode::kInvalid, "its paths add up to more than the limit of {} MiB",
                kMaxTotalPathBytes >> 20);
  }
  entries_.push_back({static_cast<uint32_t>(paths_.size()), content_size_,
                      static_cast<uint32_t>(entry.size), static_cast<uint16_t>(entry.path.size()),
                      is_directory});
  paths_ += entry.path;
  return {};
}

Status LayerFiles::AddContent(std::string_view piece) {
  content_size_ += piece.size();
  if (unwritten_.append(piece).size() < os::OpenFile::kPieceBytes) return {};
  TRY(content_->Append(unwritten_));
  unwritten_.clear();
  return {};
}

Status LayerFiles::Finish() {
  TRY(content_->Append(std::exchange(unwritten_, {})));
  // Of entries with one path, the latest comes first, and is the one that is kept.
  std::ranges::sort(entries_, [&](const Entry& a, const Entry& b) {
    return PathOf(a) == PathOf(b) ? a.path_offset > b.path_offset : PathLess(PathOf(a), PathOf(b));
  });
  const auto clash = std::ranges::adjacent_find(entries_, [&](const Entry& a, const Entry& b) {
    if (PathOf(a) == PathOf(b)) return a.is_directory != b.is_directory;
    return !a.is_directory && IsBelow(PathOf(b), PathOf(a));
  });
  if (clash != entries_.end()) {
    return Fail(ErrorCode::kInvalid, "it has {} both as a file and as a directory",
                Quote(PathOf(*clash)));
  }
  const auto replaced =
      std::ranges::unique(entries_, {}, [&](const Entry& entry) { return PathOf(entry); });
  entries_.erase(replaced.begin(), replaced.end());
  return {};
}

Result<FileView::Kind> LayerFiles::Stat(std::string_view path) const {
  if (path.empty()) return Kind::kDirectory;
  const auto found = Seek(path);
  if (found == entries_.end()) return Kind::kMissing;
  if (PathOf(*found) == path) return found->is_directory ? Kind::kDirectory : Kind::kFile;
  return IsBelow(PathOf(*found), path) ? Kind::kDirectory : Kind::kMissing;
}

Result<std::string> LayerFiles::Read(std::string_view path) const {
  const auto found = Seek(path);
  if (found == entries_.end() || PathOf(*found) != path || found->is_directory) {
    return Fail(ErrorCode::kNotFound, "there is no file {}", Quote(path));
  }
  if (found->content_size > kMaxReadBytes) {
    return Fail(ErrorCode::kInvalid, "the file {} is larger than the limit of {} MiB", Quote(path),
                kMaxReadBytes >> 20);
  }
  return content_->ReadAt(found->content_offset, found->content_size);
}

Result<std::vector<std::string>> LayerFiles::List(std::string_view path) const {
  if (Stat(path) != Kind::kDirectory) {
    return Fail(ErrorCode::kNotFound, "there is no directory {}", Quote(path));
  }
  auto next = Seek(path);
  if (next != entries_.end() && PathOf(*next) == path) ++next;
  std::vector<std::string> names;
  const size_t name_start = path.empty() ? 0 : path.size() + 1;
  while (next != entries_.end() && IsBelow(PathOf(*next), path)) {
    const std::string_view child = PathOf(*next).substr(0, PathOf(*next).find('/', name_start));
    names.emplace_back(child.substr(name_start));
    next = std::partition_point(next + 1, entries_.end(),
                                [&](const Entry& entry) { return IsBelow(PathOf(entry), child); });
  }
  return names;
}

}  // namespace

Result<std::shared_ptr<const FileView>> UnpackLayer(const Context& context,
                                                    const os::OpenFile& archive) {
  auto files = std::make_shared<LayerFiles>(TRY(os::OpenFile::Temporary()));
  std::string piece;
  uint64_t offset = 0;
  const auto source = [&]() -> Result<std::string_view> {
    TRY(context.Check());
    piece = TRY(archive.ReadAt(offset, os::OpenFile::kPieceBytes));
    offset += piece.size();
    return piece;
  };
  TRY(ReadTarGz(
      source, {kMaxUnpackedBytes, kMaxEntries, kMaxPathBytes},
      [&](const TarEntry& entry) { return files->AddEntry(entry); },
      [&](std::string_view content) { return files->AddContent(content); }));
  TRY(files->Finish());
  return files;
}

}  // namespace flux::oci
