// Finding the resource's own files in Git, and what it takes to remove them.
//
// In these functions, `record` must have passed through manifests::WithLastAddress(), and
// `live_root` is the live root Kustomization or null.
#pragma once

#include <optional>

#include "internal/base/file_view.h"
#include "internal/base/warning.h"
#include "internal/document/node.h"
#include "internal/forecast/flux_build.h"
#include "internal/manifests/file_record.h"
#include "internal/source/revision.h"

namespace flux::delivery {

// Returns `record`, corrected to where `tip` has its files, since an unfinished move may have taken
// them to another path. Returns nothing if the branch or URL has changed and the new one has other
// files at the recorded path, since those may be another cluster's.
Result<std::optional<manifests::FileRecord>> LocateOwnedFiles(const manifests::FileRecord& record,
                                                              const document::Node& live_root,
                                                              const FileView& tip);

// The changes that remove the record's files from `tip`. A kustomization.yaml that the provider did
// not write stays.
Result<FileChanges> RemovalsOf(const manifests::FileRecord& record, const FileView& tip);

// The changes that a destroy makes to `branch`. There are none, with a warning, if the files may be
// another cluster's, or if a cluster that still follows them would prune something.
Result<FileChanges> PlanFileRemoval(const forecast::BuildContext& building,
                                    const manifests::FileRecord& record,
                                    const document::Node& live_root, const source::Branch& branch,
                                    WarningLog& warnings);

}  // namespace flux::delivery
