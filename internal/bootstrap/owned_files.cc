#include "internal/bootstrap/owned_files.h"

#include "internal/base/strings.h"
#include "internal/bootstrap/files.h"
#include "internal/bootstrap/hold.h"
#include "internal/cluster/objects.h"

namespace flux::bootstrap {
namespace {

Result<Record> MovedTo(const std::string& path, const Record& record) {
  Record moved{record.spec, {}, record.provenance};
  moved.spec.files.sync.path = path;
  const std::string from = TRY(PathsOf(record.spec.files)).directory + "/";
  const std::string to = TRY(PathsOf(moved.spec.files)).directory;
  for (const auto& [old_path, file] : record.files) {
    std::string_view name = old_path;
    if (ConsumePrefix(name, from)) moved.files[JoinPath(to, name)] = file;
  }
  return moved;
}

}  // namespace

Result<std::optional<Record>> LocateOwnedFiles(const Record& record, const Node& live_root,
                                               const FileView& tip) {
  const std::string sync_path = TRY(PathsOf(record.spec.files)).sync;
  if (const std::optional<std::string> in_git = TRY(ReadIfPresent(tip, sync_path))) {
    const auto recorded = record.files.find(sync_path);
    const bool is_ours = recorded == record.files.end() ||
                         recorded->second.digest == FileDigest(*in_git) ||
                         record.provenance.IsAt(record.spec.files.sync);
    return is_ours ? std::optional(record) : std::nullopt;
  }

  const std::string& ns = record.spec.namespace_name();
  const Route route = RouteOf(live_root);
  std::vector<std::string> places;
  if (route.from != route.to) places = {route.from, route.to};
  if (!live_root.is_null()) places.push_back(Unparked(live_root)["spec"]["path"].AsString());
  for (const std::string& place : places) {
    const Result<manifests::FilePaths> paths = manifests::PathsFor(place, ns);
    if (paths && TRY(ReadIfPresent(tip, paths->sync))) return TRY(MovedTo(place, record));
  }
  if (!record.provenance.url.empty() && !record.provenance.IsAt(record.spec.files.sync))
    return std::nullopt;
  return record;
}

}  // namespace flux::bootstrap
