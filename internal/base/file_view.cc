#include "internal/base/file_view.h"

#include <set>

#include "internal/base/strings.h"

namespace flux {

MemoryFiles::MemoryFiles(FileMap files) {
  for (auto& [path, content] : files) changes_.emplace(path, std::move(content));
}

Result<FileView::Kind> MemoryFiles::Stat(std::string_view path) const {
  if (path.empty()) return Kind::kDirectory;
  const auto exact = changes_.find(path);
  if (exact != changes_.end() && exact->second) return Kind::kFile;
  const std::string prefix = fmt::format("{}/", path);
  bool has_removals = false;
  for (auto it = changes_.lower_bound(prefix); it != changes_.end(); ++it) {
    if (!it->first.starts_with(prefix)) break;
    if (it->second) return Kind::kDirectory;
    has_removals = true;
  }
  if (exact != changes_.end() || below_ == nullptr) return Kind::kMissing;
  // As in Git, a directory goes with its last file.
  if (has_removals && FailedWith(List(path), ErrorCode::kNotFound)) return Kind::kMissing;
  return below_->Stat(path);
}

Result<std::string> MemoryFiles::Read(std::string_view path) const {
  const auto found = changes_.find(path);
  if (found == changes_.end() && below_ != nullptr) return below_->Read(path);
  if (found != changes_.end() && found->second) return *found->second;
  return Fail(ErrorCode::kNotFound, "there is no file {}", Quote(path));
}

Result<std::vector<std::string>> MemoryFiles::List(std::string_view path) const {
  std::set<std::string> names;
  bool was_empty = false;  // as a submodule is
  if (below_ != nullptr) {
    const Result<std::vector<std::string>> lower = below_->List(path);
    if (!lower && !FailedWith(lower, ErrorCode::kNotFound)) return std::unexpected(lower.error());
    if (lower) names.insert(lower->begin(), lower->end());
    was_empty = lower && lower->empty();
  }
  const std::string prefix = path.empty() ? "" : fmt::format("{}/", path);
  for (auto it = changes_.lower_bound(prefix); it != changes_.end(); ++it) {
    std::string_view rest = it->first;
    if (!ConsumePrefix(rest, prefix)) break;
    const std::string name(rest.substr(0, rest.find('/')));
    if (it->second) {
      names.insert(name);
    } else if (TRY(Stat(prefix + name)) == Kind::kMissing) {
      names.erase(name);
    }
  }
  if (names.empty() && !path.empty() && !was_empty) {
    return Fail(ErrorCode::kNotFound, "there is no directory {}", Quote(path));
  }
  return std::vector<std::string>(names.begin(), names.end());
}

std::string MemoryFiles::ContentId(std::string_view directory) const {
  const std::string prefix = directory.empty() ? "" : fmt::format("{}/", directory);
  const auto first_below = changes_.lower_bound(prefix);
  const bool is_changed = changes_.contains(directory) ||
                          (first_below != changes_.end() && first_below->first.starts_with(prefix));
  return below_ == nullptr || is_changed ? "" : below_->ContentId(directory);
}

Result<std::optional<std::string>> ReadIfPresent(const FileView& files, std::string_view path) {
  Result<std::string> content = files.Read(path);
  if (FailedWith(content, ErrorCode::kNotFound)) return std::nullopt;
  return TRY(std::move(content));
}

Result<std::string> CleanPath(std::string_view path) {
  std::vector<std::string_view> kept;
  for (const std::string_view part : Split(path, '/')) {
    if (part == "..") {
      if (kept.empty()) {
        return Fail(ErrorCode::kInvalid, "the path {} leads outside the repository", Quote(path));
      }
      kept.pop_back();
    } else if (!part.empty() && part != ".") {
      kept.push_back(part);
    }
  }
  return Join(kept, "/");
}

std::string JoinPath(std::string_view directory, std::string_view name) {
  return fmt::format("{}{}{}", directory, directory.empty() || name.empty() ? "" : "/", name);
}

bool IsWithin(std::string_view path, std::string_view directory) {
  return directory.empty() ||
         (ConsumePrefix(path, directory) && (path.empty() || path.starts_with('/')));
}

std::string_view ParentPath(std::string_view path) {
  const size_t slash = path.rfind('/');
  return path.substr(0, slash == std::string_view::npos ? 0 : slash);
}

}  // namespace flux
