// Where a kustomization lies, and what it may read from there.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "internal/base/context.h"
#include "internal/base/file_view.h"
#include "internal/kustomize/budget.h"
#include "internal/kustomize/build.h"
#include "internal/kustomize/origin.h"
#include "internal/kustomize/source.h"

namespace flux::kustomize {

// What all the kustomizations of one build share.
struct Session {
  const Context& context;
  const BuildOptions& options;
  Budget budget{context};
  bool records_origins = false;
  size_t directories_entered = 0;
  std::vector<std::string> warnings;
  std::map<std::string, Result<std::string>> downloads;
  // By repository and ref.
  std::map<std::pair<std::string, std::string>, std::shared_ptr<const FileView>> checkouts;
};

bool IsHttpUrl(std::string_view reference);
// Without any credentials that it holds.
std::string ShowReference(std::string_view reference);

// Must not outlive its session, its files, or the directory that it was entered from.
class Directory {
 public:
  Directory(Session& session, const FileView& files, std::string_view path)
      : session_(&session),
        files_(&files),
        path_(path),
        restriction_(session.options.load_restriction) {}

  Session& session() const { return *session_; }
  const Origin& origin() const { return origin_; }

  // A `reference` is a relative path or a URL, as a kustomization here writes it.
  Result<FileView::Kind> Stat(std::string_view reference) const;
  Result<Source> Read(std::string_view reference) const;
  // A directory or a Git base. Refuses one that would make a cycle.
  Result<Directory> Enter(std::string_view reference) const;

  // The name of the kustomization file here. Fails if there is none.
  Result<std::string> KustomizationFile() const;

 private:
  Result<std::string> Resolve(std::string_view reference) const;
  Result<std::string> Download(const std::string& url) const;
  Result<const FileView*> Checkout(const GitBase& base) const;
  Status CheckAncestors() const;
  // A path of this tree, for messages.
  std::string Show(std::string_view path) const;

  Session* session_;
  const FileView* files_;
  std::string path_;
  LoadRestriction restriction_;
  Origin origin_;
  const Directory* parent_ = nullptr;
};

}  // namespace flux::kustomize
