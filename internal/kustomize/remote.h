// How a build reaches what is not in its own tree of files.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "internal/base/context.h"
#include "internal/base/file_view.h"
#include "internal/base/result.h"

namespace flux::kustomize {

// A directory of a Git repository, as a kustomization names it.
struct GitBase {
  // What `git clone` would be given: an http, https, ssh or file URL, or "user@host:path".
  // Holds whatever credentials the kustomization wrote into it.
  std::string repository;
  // A branch, tag or commit. Empty for the remote's default branch.
  std::string ref;
  // A clean path.
  std::string directory;

  bool operator==(const GitBase&) const = default;
};

// Nothing unless `reference` has one of kustomize's forms, such as
// "https://host/org/repo//dir?ref=v1", "git@host:org/repo.git/dir" or "github.com/org/repo/dir".
std::optional<GitBase> ParseGitBase(std::string_view reference);

// A build calls this from its own thread, once for each distinct file or repository and ref.
class RemoteLoader {
 public:
  virtual ~RemoteLoader() = default;

  // The body of an HTTP(S) URL; an error unless the status is 2xx. An HTTP(S) resource is tried as
  // a file first, and as a Git base if that fails or does not give Kubernetes objects.
  virtual Result<std::string> Download(const Context& context, const std::string& url) = 0;
  // The whole tree of `base.repository` at `base.ref`.
  virtual Result<std::shared_ptr<const FileView>> Checkout(const Context& context,
                                                           const GitBase& base) = 0;
};

}  // namespace flux::kustomize
