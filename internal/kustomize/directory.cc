#include "internal/kustomize/directory.h"

#include <re2/re2.h>

#include "internal/base/strings.h"
#include "internal/kustomize/kustomization.h"
#include "internal/kustomize/limits.h"

namespace flux::kustomize {
namespace {

std::unexpected<Error> RefuseRemote() {
  return Fail(ErrorCode::kInvalid, "remote resources are not allowed in this build");
}

}  // namespace

bool IsHttpUrl(std::string_view reference) {
  const std::string start = ToLower(reference.substr(0, 8));
  return start.starts_with("http://") || start == "https://";
}

std::string ShowReference(std::string_view reference) {
  std::string shown(reference);
  if (!reference.contains("://")) return shown;
  static const RE2 kUserInfo("://[^/]*@");
  RE2::Replace(&shown, kUserInfo, "://");
  return shown.substr(0, shown.find('?'));
}

std::string Directory::Show(std::string_view path) const {
  if (origin_.repository.empty()) return std::string(path.empty() ? "." : path);
  return fmt::format("{}//{}", ShowReference(origin_.repository), path);
}

Result<std::string> Directory::Resolve(std::string_view reference) const {
  if (reference.empty()) return Fail(ErrorCode::kInvalid, "the path is empty");
  Result<std::string> path = CleanPath(fmt::format("{}/{}", path_, reference));
  if (path && !reference.starts_with('/')) return path;
  return Fail(ErrorCode::kInvalid, "{} is outside the repository", ShowReference(reference));
}

Result<FileView::Kind> Directory::Stat(std::string_view reference) const {
  return files_->Stat(TRY(Resolve(reference)));
}

Result<std::string> Directory::Download(const std::string& url) const {
  if (session_->options.remote == nullptr) return RefuseRemote();
  auto found = session_->downloads.find(url);
  if (found == session_->downloads.end()) {
    found =
        session_->downloads.emplace(url, session_->options.remote->Download(session_->context, url))
            .first;
  }
  return found->second;
}

Result<const FileView*> Directory::Checkout(const GitBase& base) const {
  if (session_->options.remote == nullptr) return RefuseRemote();
  auto& tree = session_->checkouts[{base.repository, base.ref}];
  if (!tree) tree = TRY(session_->options.remote->Checkout(session_->context, base));
  return tree.get();
}

Result<Source> Directory::Read(std::string_view reference) const {
  Source source;
  if (IsHttpUrl(reference)) {
    source.name = ShowReference(reference);
    source.text = TRY(While(source.name, Download(std::string(reference))));
  } else {
    const std::string path = TRY(Resolve(reference));
    source.name = Show(path);
    if (const FileView::Kind kind = TRY(files_->Stat(path)); kind != FileView::Kind::kFile) {
      return Fail(
          ErrorCode::kInvalid, "{} {}", source.name,
          kind == FileView::Kind::kMissing ? "does not exist" : "is a directory, not a file");
    }
    if (restriction_ == LoadRestriction::kRootOnly && !IsWithin(path, path_)) {
      return Fail(ErrorCode::kInvalid, "{} is not in or below {}, the kustomization's directory",
                  source.name, Show(path_));
    }
    source.text = TRY(files_->Read(path));
  }
  TRY(session_->budget.Spend(source.text.size()));
  return source;
}

Status Directory::CheckAncestors() const {
  size_t depth = 0;
  for (const Directory* above = parent_; above != nullptr; above = above->parent_) {
    if (above->files_ == files_ && IsWithin(above->path_, path_)) {
      return Fail(ErrorCode::kInvalid,
                  "{} makes a cycle, since it is included by {}, which is the same directory or "
                  "lies inside it",
                  Show(path_), Show(above->path_));
    }
    if (++depth > kMaxIncludeDepth) {
      return Fail(ErrorCode::kInvalid, "kustomizations are nested more than {} deep",
                  kMaxIncludeDepth);
    }
  }
  return {};
}

Result<Directory> Directory::Enter(std::string_view reference) const {
  if (++session_->directories_entered > kMaxKustomizations) {
    return Fail(ErrorCode::kInvalid, "the build includes more than {} kustomizations",
                kMaxKustomizations);
  }
  Directory next = *this;
  next.parent_ = this;
  next.origin_ = origin_.Follow(reference);
  if (const std::optional<GitBase> base = ParseGitBase(reference)) {
    next.files_ = TRY(While(ShowReference(reference), Checkout(*base)));
    next.path_ = base->directory;
    next.restriction_ = LoadRestriction::kRootOnly;
  } else if (reference.contains("://")) {
    return Fail(ErrorCode::kInvalid, "{} is not a Git base", ShowReference(reference));
  } else {
    next.path_ = TRY(Resolve(reference));
  }
  if (const auto kind = TRY(next.files_->Stat(next.path_)); kind != FileView::Kind::kDirectory) {
    return Fail(ErrorCode::kInvalid, "{} {}", next.Show(next.path_),
                kind == FileView::Kind::kMissing ? "does not exist" : "is a file, not a directory");
  }
  TRY(next.CheckAncestors());
  return next;
}

Result<std::string> Directory::KustomizationFile() const {
  std::string name = TRY(FindKustomizationFile(*files_, path_));
  if (!name.empty()) return name;
  return Fail(ErrorCode::kInvalid, "{} has no {}", Show(path_), kKustomizationFile);
}

}  // namespace flux::kustomize
