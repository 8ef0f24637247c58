// The files of a source, as plain values.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "internal/base/file_view.h"

namespace flux::source {

// The files that a source has at one revision.
struct Revision {
  std::shared_ptr<const FileView> files;       // without symbolic links
  std::shared_ptr<const FileView> with_links;  // with symbolic links followed
  // Returns the commit of the submodule at or above a path, or "" if there is none. May be empty.
  std::function<Result<std::string>(std::string_view path)> submodule_at;
  // For Git, the commit. It is empty for a repository that has no commit yet. For an OCI artifact,
  // the revision as Flux spells it.
  std::string id;

  // The same revision with `changes` laid over its files. This one must outlive the result.
  Revision WithChanges(const FileChanges& changes) const {
    return {std::make_shared<MemoryFiles>(*files, changes),
            std::make_shared<MemoryFiles>(*with_links, changes), submodule_at, id};
  }
};

// The branch that Flux's files are delivered to.
struct Branch {
  std::string name;
  // If the branch does not exist yet, this is the tip of the default branch, where it will start.
  Revision tip;
  bool exists = false;
};

// What the root source follows.
struct Followed {
  std::string description;  // `branch "development" of ssh://git@example.com/fleet.git`
  // It is the branch that the provider delivers to, so it will hold exactly what is delivered.
  bool is_our_branch = false;
  std::optional<Revision> revision;  // absent if this machine cannot read the source
  // Why `revision` is absent. kNotFound means that the server has no such ref, and kInvalid that
  // what it has is corrupt or too large.
  std::optional<Error> failure;
};

}  // namespace flux::source
