#include "internal/bootstrap/failed_update.h"

#include "internal/bootstrap/files.h"

namespace flux::bootstrap {
namespace {

constexpr const char* kLabel = "terraform-provider-flux/failed-update";

const Node& NotedDigest(const Installation& installation) {
  return installation.namespace_object["metadata"]["labels"][kLabel];
}

Result<std::string> DigestFiles(const FileView& files, const Spec& spec) {
  const manifests::FilePaths paths = TRY(PathsOf(spec.files));
  std::string digests;
  for (const std::string& path : {paths.components, paths.sync, paths.kustomization})
    digests += FileDigest(TRY(ReadIfPresent(files, path)).value_or(""));
  return FileDigest(digests).substr(0, 32);
}

Status WriteLabel(const Task& task, const std::string& namespace_name, Node value) {
  Node patch;
  patch.Ensure({"metadata", "labels", kLabel}) = std::move(value);
  return cluster::PatchIfPresent(task, cluster::NamespaceRef(namespace_name), patch);
}

}  // namespace

Status NoteFailedUpdate(const Task& task, const FileView& pushed, const Spec& spec) {
  return WriteLabel(task, spec.namespace_name(), TRY(DigestFiles(pushed, spec)));
}

Status ForgetFailedUpdate(const Task& task, const Installation& installation) {
  if (NotedDigest(installation).is_null()) return {};
  return WriteLabel(task, cluster::NameOf(installation.namespace_object), Node());
}

Result<bool> HoldsFailedUpdate(const FileView& tip, const Spec& spec,
                               const Installation& installation) {
  const Node& noted = NotedDigest(installation);
  return !noted.is_null() && noted.AsString() == TRY(DigestFiles(tip, spec));
}

}  // namespace flux::bootstrap
