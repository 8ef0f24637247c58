#include "provider/bootstrap_git/repository_files.h"

#include "provider/common/attribute_names.h"

namespace flux::provider {
namespace {

using tf::Value;

bool HoldsDigests(const Value& attributes) {
  return attributes[attr::kRepositoryFilesMode].AsString() == "digest";
}

}  // namespace

Value ToRepositoryFiles(const Value& attributes, const FileMap& files) {
  if (!HoldsDigests(attributes)) return Value::StringMap(files);
  Value::StringMembers digests;
  for (const auto& [path, content] : files) digests[path] = manifests::FileDigest(content);
  return Value::StringMap(digests);
}

manifests::RecordedFiles FromRepositoryFiles(const Value& state) {
  const FileMap files = state[attr::kRepositoryFiles].AsStringMap();
  if (!HoldsDigests(state)) return manifests::RecordFiles(files);
  manifests::RecordedFiles recorded;
  for (const auto& [path, digest] : files) recorded[path].digest = digest;
  return recorded;
}

}  // namespace flux::provider
