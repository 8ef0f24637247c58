#include "internal/manifests/flux_files.h"

#include <algorithm>

#include "internal/base/log.h"
#include "internal/base/strings.h"
#include "internal/document/node.h"
#include "internal/kustomize/build.h"
#include "internal/manifests/options.h"
#include "internal/manifests/paths.h"
#include "internal/manifests/render.h"

namespace flux::manifests {
namespace {

using document::Node;

const RecordedFile* FindRecorded(const FileRecord* record, std::string_view path) {
  return record == nullptr ? nullptr : record->Find(path);
}

// The record of gotk-components.yaml, or null if the file must be rendered again.
Result<const RecordedFile*> StillValidComponents(const ComponentsSpec& spec,
                                                 const FileRecord* previous) {
  if (previous == nullptr || previous->spec.components != spec ||
      (!spec.embedded &&
       (spec.version == release::kLatest || release::IsLocalDirectory(spec.manifests_path)))) {
    return nullptr;
  }
  const RecordedFile* recorded = FindRecorded(previous, TRY(PathsOf(previous->spec)).components);
  // An empty file in the record stands for content that the settings did not render.
  return recorded == nullptr || recorded->digest == FileDigest("") ? nullptr : recorded;
}

Result<std::optional<std::string>> KeptComponents(const ComponentsSpec& spec,
                                                  const FileRecord* previous, const FileView* tip) {
  const RecordedFile* recorded = TRY(StillValidComponents(spec, previous));
  if (recorded == nullptr) return std::nullopt;
  if (recorded->content || tip == nullptr) return recorded->content;
  const std::optional<std::string> in_git =
      TRY(ReadIfPresent(*tip, TRY(PathsOf(previous->spec)).components));
  return in_git && FileDigest(*in_git) == recorded->digest ? in_git : std::nullopt;
}

Result<release::Release> UnpackedEmbeddedRelease() {
  static const Result<release::Release> kRelease = release::EmbeddedRelease();
  return kRelease;
}

Result<std::string> RenderComponentsFile(const Context& context, const BuildInputs& inputs,
                                         const ComponentsSpec& spec) {
  const release::Release release = TRY(WithSummary(
      "Cannot get the Flux release",
      spec.embedded
          ? UnpackedEmbeddedRelease()
          : inputs.releases->Get(context, {spec.version, spec.manifests_path, spec.sha256})));
  Log(LogLevel::kInfo, "rendering Flux {}", release.version.ToString());
  const auto build_overlay = [&](const FileView& files,
                                 std::string_view directory) -> Result<std::vector<Node>> {
    kustomize::BuildOptions options = kustomize::kControllerOptions;
    options.remote = inputs.remote_resources.get();
    return TRY(kustomize::Build(context, files, directory, options)).objects;
  };
  return WithSummary(
      "Cannot render Flux's manifests",
      RenderComponents(release, spec.options, build_overlay, inputs.parsed_releases.get()));
}

// Anonymous access needs no secretRef. Every other tool writes one all the same, and a file that
// already has one is left as it is.
Result<std::string> RenderSyncFile(const FilesSpec& spec, const std::string& path,
                                   const FileRecord* previous, const FileView* tip) {
  std::string with_secret = TRY(RenderSync(spec.sync));
  if (!spec.anonymous) return with_secret;
  std::string existing;
  if (const RecordedFile* recorded = FindRecorded(previous, path)) {
    existing = recorded->digest;
  } else if (previous == nullptr && tip != nullptr) {
    existing = FileDigest(TRY(ReadIfPresent(*tip, path)).value_or(""));
  }
  if (existing == FileDigest(with_secret)) return with_secret;
  SyncOptions without_secret = spec.sync;
  without_secret.secret_name.clear();
  return RenderSync(without_secret);
}

Result<FileMap> RenderAllButComponents(const FilesSpec& spec, const FileRecord* previous,
                                       const FileView* tip) {
  const FilePaths paths = TRY(PathsOf(spec));
  FileMap files;
  if (spec.has_sync()) files[paths.sync] = TRY(RenderSyncFile(spec, paths.sync, previous, tip));
  if (!spec.keep_kustomization) files[paths.kustomization] = KustomizationText(spec);
  for (const auto& [name, content] : spec.additional_files) {
    for (std::string_view above = ParentPath(name); !above.empty(); above = ParentPath(above)) {
      if (!spec.additional_files.contains(above)) continue;
      return Fail(ErrorCode::kInvalid, "in additional_files, {} is both a file and a directory",
                  Quote(above));
    }
    files[JoinPath(paths.directory, name)] = content;
  }
  return files;
}

}  // namespace

Result<FileMap> RenderFiles(const Context& context, const BuildInputs& inputs,
                            const FilesSpec& spec, const FileRecord* previous,
                            const FileView* tip) {
  FileMap files = TRY(RenderAllButComponents(spec, previous, tip));
  std::optional<std::string> components = TRY(KeptComponents(spec.components, previous, tip));
  if (!components) components = TRY(RenderComponentsFile(context, inputs, spec.components));
  files[TRY(PathsOf(spec)).components] = *std::move(components);
  for (auto& [path, content] : files) {
    const RecordedFile* recorded = FindRecorded(previous, path);
    if (recorded != nullptr && recorded->content && IsSameFile(path, *recorded->content, content)) {
      content = *recorded->content;
    }
  }
  return files;
}

Result<bool> FilesAreUnchanged(const FilesSpec& spec, const FileRecord& previous) {
  if (TRY(StillValidComponents(spec.components, &previous)) == nullptr) return false;
  return AllButComponentsAreUnchanged(spec, previous);
}

Result<bool> AllButComponentsAreUnchanged(const FilesSpec& spec, const FileRecord& previous) {
  FilesSpec compared = spec;
  // A refresh drops kustomization.yaml from the record once the user has taken it over.
  if (spec.kustomization_override.empty() && !previous.spec.keep_kustomization &&
      !previous.files.contains(TRY(PathsOf(spec)).kustomization)) {
    compared.keep_kustomization = true;
  }
  const FileMap files = TRY(RenderAllButComponents(compared, &previous, nullptr));
  return files.size() + 1 == previous.files.size() &&
         std::ranges::all_of(files, [&](const auto& file) {
           return IsAsRecorded(previous, file.first, file.second).value_or(false);
         });
}

}  // namespace flux::manifests
