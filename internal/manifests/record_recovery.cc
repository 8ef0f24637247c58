#include "internal/manifests/record_recovery.h"

#include <tuple>

#include "internal/manifests/files_spec.h"
#include "internal/manifests/options.h"
#include "internal/manifests/recover.h"
#include "internal/manifests/render.h"
#include "internal/release/version.h"

namespace flux::manifests {

using document::Node;

Result<FileRecord> WithLastAddress(FileRecord record, const Node& live_source) {
  const RecordedFile* recorded = record.Find(TRY(PathsOf(record.spec)).sync);
  if (!record.url.empty() || recorded == nullptr) return record;
  // If the state holds only the file's digest, a guess can be confirmed by rendering the file.
  const SyncOptions& present = record.spec.sync;
  const std::vector<std::pair<std::string, std::string>> guesses{
      {present.url, present.branch},
      {live_source["spec"]["url"].AsString(), live_source["spec"]["ref"]["branch"].AsString()}};
  for (const auto& [url, branch] : guesses) {
    for (const std::string& secret_name : {present.secret_name, std::string()}) {
      SyncOptions sync = present;
      std::tie(sync.url, sync.branch, sync.secret_name) = std::tie(url, branch, secret_name);
      if (FileDigest(RenderSync(sync).value_or("\n")) != recorded->digest) continue;
      std::tie(record.url, record.branch) = std::tie(url, branch);
      return record;
    }
  }
  if (const auto sync = RecoverSync(recorded->content.value_or(""))) {
    std::tie(record.url, record.branch) = std::tie(sync->url, sync->branch);
  }
  return record;
}

Result<std::optional<CommittedUpgrade>> FindCommittedUpgrade(const FileRecord& record,
                                                             const FileView& tip) {
  const ComponentsSpec& spec = record.spec.components;
  const std::string path = TRY(PathsOf(record.spec)).components;
  const Result<release::Version> recorded = release::ParseVersion(spec.version);
  std::optional<std::string> in_git = TRY(ReadIfPresent(tip, path));
  if (!recorded || !in_git || TRY(IsAsRecorded(record, path, *in_git))) return std::nullopt;
  const Result<RecoveredComponents> found = RecoverComponents(*in_git);
  if (!found || !found->version || *found->version <= *recorded) return std::nullopt;
  return CommittedUpgrade{found->version->ToString(), path,
                          found->options == spec.options ? *std::move(in_git) : ""};
}

}  // namespace flux::manifests
