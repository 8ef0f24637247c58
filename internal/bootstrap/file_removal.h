// Taking Flux's files out of Git, for a destroy.
#pragma once

#include <functional>
#include <optional>

#include "internal/bootstrap/installation.h"
#include "internal/bootstrap/repository.h"

namespace flux::bootstrap {

struct FileRemoval {
  std::optional<Repository> repository;  // absent if the spec keeps the files
  FileChanges changes;
};

// Finds the files, and checks that they may be removed. Warns of any that must stay. The live root
// may be needed to find them, so this comes before the cluster is touched.
Result<FileRemoval> PrepareFileRemoval(const Task& task, const Record& record,
                                       const Installation& installation);

// Pushes the removal, unless `files_are_wanted`, which may be empty, says that another resource of
// this run writes the same files.
Status RemoveFiles(const Task& task, const FileRemoval& removal,
                   const std::function<bool()>& files_are_wanted);

}  // namespace flux::bootstrap
