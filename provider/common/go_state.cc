#include "provider/common/go_state.h"

#include "internal/base/strings.h"
#include "internal/manifests/file_record.h"
#include "internal/manifests/flux_files.h"
#include "internal/manifests/recover.h"
#include "provider/common/attribute_names.h"

namespace flux::provider {

using tf::Value;

Value UpgradeGoState(Value state) {
  if (!state[attr::kDrift].is_null()) return state;
  Value::Members files;
  for (const auto& [path, content] : state[attr::kRepositoryFiles].members()) {
    files[CleanPath(ReplaceAll(path, "\\", "/")).value_or(path)] = content;
  }
  return state.With(attr::kRepositoryFiles, Value::Map(std::move(files)))
      .With(attr::kDrift, Value::List());
}

bool PrivateStateWasDropped(const Value& state, const PrivateState& private_state) {
  return !private_state.HasEntriesOfAnApply() && state[attr::kObjects].has_value();
}

std::optional<std::string> VersionInGoState(const Value& state) {
  for (const auto& [path, content] : state[attr::kRepositoryFiles].members()) {
    if (!path.ends_with(manifests::kComponentsFile)) continue;
    const auto recovered = manifests::RecoverComponents(content.AsString());
    if (recovered && recovered->version) return recovered->version->ToString();
  }
  return std::nullopt;
}

Result<bool> GoStateHoldsRelease(const lifecycle::Operation& operation,
                                 const manifests::FilesSpec& spec, const Value& state) {
  const std::string path = TRY(manifests::PathsOf(spec)).components;
  const FileMap files = TRY(
      manifests::RenderFiles(operation.context, operation.build_inputs(), spec, nullptr, nullptr));
  const std::string relabelled =
      ReplaceAll(files.at(path), fmt::format(": {}\n", spec.components.version), ": latest\n");
  return manifests::FileDigest(relabelled) ==
         manifests::FileDigest(state[attr::kRepositoryFiles][path].AsString());
}

}  // namespace flux::provider
