#include "provider/bootstrap_git/latest.h"

#include "internal/base/strings.h"
#include "internal/bootstrap/files.h"
#include "provider/rendering.h"

namespace flux::provider {
namespace {

using bootstrap::Task;
using tf::Value;

// Whether the Go provider rendered the files in `state` from the release that `spec` names. It
// writes `latest` for the version, and only a release that we know can be told by its images.
Result<bool> WasRenderedAsLatest(const Task& task, const bootstrap::FilesSpec& spec,
                                 const Value& state) {
  const std::string path = TRY(bootstrap::PathsOf(spec)).components;
  const FileMap files =
      TRY(bootstrap::RenderFiles(task.context, task.sources(), spec, nullptr, nullptr));
  const std::string relabelled =
      ReplaceAll(files.at(path), fmt::format(": {}\n", spec.components.version), ": latest\n");
  return bootstrap::FileDigest(relabelled) ==
         bootstrap::FileDigest(state["repository_files"][path].AsString());
}

}  // namespace

Status ResolveLatest(const Task& task, bootstrap::ComponentsSpec& components) {
  if (components.embedded || components.version != release::kLatest) return {};
  components.version = TRY(WithSummary("Cannot find the latest Flux release",
                                       task.sources().releases->ResolveLatest(
                                           task.context, components.manifests_path)))
                           .ToString();
  return {};
}

Status NoteLatest(const Task& task, const Value& state, tf::PrivateData& notes) {
  if (!FollowsLatest(state)) return {};
  bootstrap::FilesSpec spec = TRY(ToFilesSpec(state));
  if (const Status resolved = ResolveLatest(task, spec.components); !resolved) {
    task.Warn(resolved.error().summary, resolved.error().message);
    return task.context.Check();
  }
  notes.Set(note::kLatestVersion, spec.components.version);
  // If this cannot be told, the plan renders the release, and reports what stands in the way.
  if (InstalledVersion(state, notes) == release::kLatest &&
      WasRenderedAsLatest(task, spec, state).value_or(false)) {
    notes.Set(note::kInstalledVersion, spec.components.version);
  }
  return {};
}

}  // namespace flux::provider
