// Completing a FileRecord from what Git and the cluster show.
#pragma once

#include <optional>
#include <string>

#include "internal/base/file_view.h"
#include "internal/document/node.h"
#include "internal/manifests/file_record.h"

namespace flux::manifests {

// Returns `record` with the URL and branch that were last applied, if it lacks them and its
// gotk-sync.yaml shows them. `live_source` is the live GitRepository, and may be null.
Result<FileRecord> WithLastAddress(FileRecord record, const document::Node& live_source);

// A newer release that someone else, such as a bot, has committed.
struct CommittedUpgrade {
  std::string version;
  std::string path;  // of gotk-components.yaml
  // Empty if the file was rendered with other settings than the record's, so that an apply must
  // render it again.
  std::string content;
};

Result<std::optional<CommittedUpgrade>> FindCommittedUpgrade(const FileRecord& record,
                                                             const FileView& tip);

}  // namespace flux::manifests
