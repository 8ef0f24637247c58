// The sync objects of every Flux in a repository. Each gotk-sync.yaml stands for one cluster.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "internal/base/context.h"
#include "internal/base/file_view.h"
#include "internal/document/node.h"

namespace flux::forecast {

struct FoundSync {
  std::string flux_directory;
  // As the directory builds them, with its patches. Each is null if it is missing.
  document::Node source;
  document::Node root;
};

// Leaves out `own_directory`. Each member of a fleet asks this of nearly the same files, so the
// process remembers what it has found in each directory that has a FileView::ContentId().
Result<std::vector<std::shared_ptr<const FoundSync>>> FindOtherSyncs(
    const Context& context, const FileView& files, const std::string& own_directory);

}  // namespace flux::forecast
