#include "internal/bootstrap/files.h"

#include <algorithm>

#include "internal/base/encoding.h"
#include "internal/base/log.h"
#include "internal/base/strings.h"
#include "internal/kustomize/build.h"

namespace flux::bootstrap {
namespace {

const RecordedFile* FindRecorded(const Record* record, std::string_view path) {
  if (record == nullptr) return nullptr;
  const auto found = record->files.find(path);
  return found == record->files.end() ? nullptr : &found->second;
}

// The record of gotk-components.yaml, if its inputs have not changed since.
Result<const RecordedFile*> StillValidComponents(const ComponentsSpec& spec,
                                                 const Record* previous) {
  if (previous == nullptr || previous->spec.files.components != spec ||
      (!spec.embedded &&
       (spec.version == release::kLatest || release::IsLocalDirectory(spec.manifests_path)))) {
    return nullptr;
  }
  const RecordedFile* recorded =
      FindRecorded(previous, TRY(PathsOf(previous->spec.files)).components);
  // The Go provider records an empty file when it finds one in Git.
  return recorded == nullptr || recorded->digest == FileDigest("") ? nullptr : recorded;
}

Result<std::optional<std::string>> KeptComponents(const ComponentsSpec& spec,
                                                  const Record* previous, const FileView* tip) {
  const RecordedFile* recorded = TRY(StillValidComponents(spec, previous));
  if (recorded == nullptr) return std::nullopt;
  if (recorded->content || tip == nullptr) return recorded->content;
  const std::optional<std::string> in_git =
      TRY(ReadIfPresent(*tip, TRY(PathsOf(previous->spec.files)).components));
  return in_git && FileDigest(*in_git) == recorded->digest ? in_git : std::nullopt;
}

Result<std::string> RenderComponents(const Context& context, const Sources& sources,
                                     const ComponentsSpec& spec) {
  const release::Release release = TRY(WithSummary(
      "Cannot get the Flux release",
      spec.embedded ? release::EmbeddedRelease()
                    : sources.releases->Get(context, {spec.version, spec.manifests_path})));
  Log(LogLevel::kInfo, "rendering Flux {}", release.version.ToString());
  const auto build_overlay = [&](const FileView& files,
                                 std::string_view directory) -> Result<std::vector<Node>> {
    return TRY(kustomize::Build(context, files, directory, sources.BuildOptions())).objects;
  };
  return WithSummary("Cannot render Flux's manifests",
                     manifests::RenderComponents(release, spec.options, build_overlay));
}

// Anonymous access needs no secretRef, but a file that already has one, as every other tool writes
// it, is left as it is.
Result<std::string> RenderSync(const FilesSpec& spec, const std::string& path,
                               const Record* previous, const FileView* tip) {
  std::string with_secret = TRY(manifests::RenderSync(spec.sync));
  if (!spec.anonymous) return with_secret;
  std::string existing;
  if (const RecordedFile* recorded = FindRecorded(previous, path)) {
    existing = recorded->digest;
  } else if (previous == nullptr && tip != nullptr) {
    existing = FileDigest(TRY(ReadIfPresent(*tip, path)).value_or(""));
  }
  if (existing == FileDigest(with_secret)) return with_secret;
  manifests::SyncOptions without_secret = spec.sync;
  without_secret.secret_name.clear();
  return manifests::RenderSync(without_secret);
}

Result<FileMap> RenderAllButComponents(const FilesSpec& spec, const Record* previous,
                                       const FileView* tip) {
  const manifests::FilePaths paths = TRY(PathsOf(spec));
  FileMap files;
  files[paths.sync] = TRY(RenderSync(spec, paths.sync, previous, tip));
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

std::string FileDigest(std::string_view content) {
  return HexEncode(Sha256(ReplaceAll(WithoutBom(content), "\r\n", "\n")));
}

bool IsSameFile(std::string_view path, std::string_view a, std::string_view b) {
  const std::string name = ToLower(path);
  return a == b ||
         ((name.ends_with(".yaml") || name.ends_with(".yml")) && FileDigest(a) == FileDigest(b));
}

Result<bool> IsAsRecorded(const Record& record, const std::string& path, std::string_view content) {
  const RecordedFile* recorded = FindRecorded(&record, path);
  if (recorded == nullptr || recorded->digest != FileDigest(content)) return false;
  // A digest does not show line ends, but the settings have each additional file whole.
  std::string_view name = path;
  ConsumePrefix(name, TRY(PathsOf(record.spec.files)).directory + "/");
  const FileMap& additional = record.spec.files.additional_files;
  const auto whole = additional.find(name);
  return whole == additional.end() || IsSameFile(path, whole->second, content);
}

Result<bool> AreAsRecorded(const FileMap& files, const Record& record) {
  const std::string kustomization = TRY(PathsOf(record.spec.files)).kustomization;
  for (const auto& [path, content] : files) {
    if (!TRY(IsAsRecorded(record, path, content))) return false;
  }
  return std::ranges::all_of(record.files, [&](const auto& file) {
    return files.contains(file.first) || file.first == kustomization;
  });
}

RecordedFiles RecordFiles(const FileMap& files) {
  RecordedFiles recorded;
  for (const auto& [path, content] : files) recorded[path] = {FileDigest(content), content};
  return recorded;
}

Result<manifests::FilePaths> PathsOf(const FilesSpec& spec) {
  return manifests::PathsFor(spec.sync.path, spec.sync.namespace_name);
}

std::string KustomizationText(const FilesSpec& spec) {
  return spec.kustomization_override.empty()
             ? std::string(manifests::kDefaultKustomization)
             : kustomize::CleanKustomization(spec.kustomization_override);
}

Status CheckAdditionalFileName(std::string_view name) {
  const Result<std::string> clean = CleanPath(name);
  if (!clean || *clean != name || name.empty() || name.contains('\\') ||
      HasControlCharacter(name) || ToLower(fmt::format("/{}/", name)).contains("/.git/")) {
    return Fail(ErrorCode::kInvalid, "{} is not a plain relative path", Quote(name));
  }
  const std::string_view first = name.substr(0, name.find('/'));
  for (const std::string_view reserved :
       {manifests::kComponentsFile, manifests::kSyncFile, manifests::kKustomizationFile}) {
    if (first == reserved) return Fail(ErrorCode::kInvalid, "{} is generated", reserved);
  }
  return {};
}

Result<FileMap> RenderFiles(const Context& context, const Sources& sources, const FilesSpec& spec,
                            const Record* previous, const FileView* tip) {
  FileMap files = TRY(RenderAllButComponents(spec, previous, tip));
  std::optional<std::string> components = TRY(KeptComponents(spec.components, previous, tip));
  if (!components) components = TRY(RenderComponents(context, sources, spec.components));
  files[TRY(PathsOf(spec)).components] = *std::move(components);
  for (auto& [path, content] : files) {
    const RecordedFile* recorded = FindRecorded(previous, path);
    if (recorded != nullptr && recorded->content && IsSameFile(path, *recorded->content, content)) {
      content = *recorded->content;
    }
  }
  return files;
}

Result<bool> FilesAreUnchanged(const FilesSpec& spec, const Record& previous) {
  if (TRY(StillValidComponents(spec.components, &previous)) == nullptr) return false;
  return AllButComponentsAreUnchanged(spec, previous);
}

Result<bool> AllButComponentsAreUnchanged(const FilesSpec& spec, const Record& previous) {
  FilesSpec compared = spec;
  // A refresh takes a kustomization.yaml that Git has come to own off the record.
  if (spec.kustomization_override.empty() && !previous.spec.files.keep_kustomization &&
      !previous.files.contains(TRY(PathsOf(spec)).kustomization)) {
    compared.keep_kustomization = true;
  }
  const FileMap files = TRY(RenderAllButComponents(compared, &previous, nullptr));
  return files.size() + 1 == previous.files.size() &&
         std::ranges::all_of(files, [&](const auto& file) {
           return IsAsRecorded(previous, file.first, file.second).value_or(false);
         });
}

Result<FileChanges> ChangesTo(const FileView& tip, const FileMap& files) {
  FileChanges changes;
  for (const auto& [path, content] : files) {
    const std::optional<std::string> in_git = TRY(ReadIfPresent(tip, path));
    if (!in_git || !IsSameFile(path, *in_git, content)) changes[path] = content;
  }
  return changes;
}

Result<std::set<std::string>> UneditedPaths(const Record& record, const FileView& tip) {
  const manifests::FilePaths generated = TRY(PathsOf(record.spec.files));
  std::set<std::string> paths;
  for (const auto& [path, recorded] : record.files) {
    if (path == generated.components || path == generated.sync ||
        (path == generated.kustomization && record.provenance.kustomization_is_foreign)) {
      continue;
    }
    const std::optional<std::string> in_git = TRY(ReadIfPresent(tip, path));
    if (in_git && FileDigest(*in_git) == recorded.digest) paths.insert(path);
  }
  return paths;
}

Result<FileChanges> RemovalsOf(const Record& record, const FileView& tip) {
  const FilesSpec& spec = record.spec.files;
  FileChanges removals;
  for (const auto& [path, recorded] : record.files) removals[path] = std::nullopt;
  const std::string kustomization = TRY(PathsOf(spec)).kustomization;
  const std::string in_git = TRY(ReadIfPresent(tip, kustomization)).value_or("");
  const bool is_ours =
      FileDigest(in_git) == FileDigest(manifests::kDefaultKustomization) ||
      (!spec.kustomization_override.empty() && !record.provenance.kustomization_is_foreign);
  removals.erase(kustomization);
  if (is_ours && !spec.keep_kustomization) removals[kustomization] = std::nullopt;
  return removals;
}

}  // namespace flux::bootstrap
