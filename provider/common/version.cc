#include "provider/common/version.h"

#include "provider/common/attribute_names.h"
#include "provider/common/go_state.h"
#include "provider/common/rendering_attributes.h"

namespace flux::provider {

using lifecycle::Operation;
using tf::Value;

bool FollowsLatest(const Value& attributes) {
  return attributes[attr::kVersion].AsString() == release::kLatest &&
         !attributes[attr::kEmbeddedManifests].AsBool();
}

std::string InstalledVersion(const Value& state, const PrivateState& private_state) {
  const std::string& configured = state[attr::kVersion].AsString();
  if (configured != release::kLatest) return configured;
  if (std::string stored = private_state.InstalledVersion(); !stored.empty()) return stored;
  return VersionInGoState(state).value_or(configured);
}

std::string VersionWhenUnset(const Value& prior, const PrivateState& private_state) {
  const release::Version embedded = release::EmbeddedVersion();
  const std::string installed = InstalledVersion(prior, private_state);
  const Result<release::Version> current = release::ParseVersion(installed);
  return current && *current > embedded ? installed : embedded.ToString();
}

Status ResolveLatest(const Operation& operation, manifests::ComponentsSpec& components) {
  if (components.embedded || components.version != release::kLatest) return {};
  components.version = TRY(WithSummary("Cannot find the latest Flux release",
                                       operation.build_inputs().releases->ResolveLatest(
                                           operation.context, components.manifests_path)))
                           .ToString();
  return {};
}

Status RememberLatest(const Operation& operation, const Value& state, PrivateState& private_state) {
  if (!FollowsLatest(state)) return {};
  manifests::FilesSpec spec = TRY(ToStruct(
      state[attr::kRepositoryFiles].is_null() ? ReleaseAndComponentAttributes : RenderingAttributes,
      state));
  if (const Status resolved = ResolveLatest(operation, spec.components); !resolved) {
    operation.warnings.Add(resolved.error().summary, resolved.error().message);
    return operation.context.Check();
  }
  private_state.SetLatestVersion(spec.components.version);
  // A failure to render is ignored here, because the plan renders the same release and reports it.
  if (InstalledVersion(state, private_state) == release::kLatest &&
      GoStateHoldsRelease(operation, spec, state).value_or(false)) {
    private_state.SetInstalledVersion(spec.components.version);
  }
  return {};
}

}  // namespace flux::provider
