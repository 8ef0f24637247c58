#include "internal/bootstrap/kustomization_file.h"

#include "internal/base/strings.h"
#include "internal/bootstrap/files.h"
#include "internal/bootstrap/followed_ref.h"

namespace flux::bootstrap {
namespace {

constexpr const char* kUnfinishedLabel = "terraform-provider-flux/unfinished-override";

std::string ShortDigest(std::string_view content) { return FileDigest(content).substr(0, 32); }

const std::string& UnfinishedDigest(const Installation& installation) {
  return installation.namespace_object["metadata"]["labels"][kUnfinishedLabel].AsString();
}

// Nothing unless Git owned the file.
Result<std::optional<std::string>> ReadAtFormerBranch(const Task& task,
                                                      const Repository& repository,
                                                      const FilesSpec& spec,
                                                      const Record& previous) {
  const Provenance& last = previous.provenance;
  const std::string path = TRY(PathsOf(previous.spec.files)).kustomization;
  const bool was_imported =
      last.kustomization_is_foreign && !previous.spec.files.kustomization_override.empty();
  if (previous.files.contains(path) && !was_imported) return std::nullopt;
  Node source;
  source.Ensure({"spec", "url"}) = last.url;
  source.Ensure({"spec", "ref", "branch"}) = last.branch;
  const Result<git::Snapshot> former = ReadFollowedCommit(task, repository, source);
  TRY(task.context.Check());
  if (former) return ReadIfPresent(*former->files, path);
  return Refuse(
      "kustomization.yaml would be lost",
      fmt::format("Git owns {}. Branch {} lacks it, and it cannot be copied from branch {} of {}: "
                  "{}\n\nCommit it as {} first.",
                  path, Quote(spec.sync.branch), Quote(last.branch), last.url,
                  former.error().message, TRY(PathsOf(spec)).kustomization));
}

Status WriteNote(const Task& task, const std::string& namespace_name, const std::string& digest) {
  Node patch;
  patch.Ensure({"metadata", "labels", kUnfinishedLabel}) = digest.empty() ? Node() : digest;
  return cluster::PatchIfPresent(task, cluster::NamespaceRef(namespace_name), patch);
}

}  // namespace

Status NoteUnfinishedOverride(const Task& task, const std::string& namespace_name,
                              std::string_view content) {
  return WriteNote(task, namespace_name, content.empty() ? "" : ShortDigest(content));
}

Status RestoreUnfinishedOverride(const Task& task, const Installation& installation) {
  return WriteNote(task, cluster::NameOf(installation.namespace_object),
                   UnfinishedDigest(installation));
}

bool HasUnfinishedOverride(const Installation& installation) {
  return !UnfinishedDigest(installation).empty();
}

bool WeWroteKustomization(std::string_view content, const Record* previous,
                          const Installation& installation) {
  const std::string digest = ShortDigest(content);
  if (digest == ShortDigest(manifests::kDefaultKustomization) ||
      digest == UnfinishedDigest(installation)) {
    return true;
  }
  return previous != nullptr && !previous->spec.files.keep_kustomization &&
         !previous->provenance.kustomization_is_foreign &&
         digest == ShortDigest(KustomizationText(previous->spec.files));
}

Result<std::optional<std::string>> FindGitOwnedKustomization(
    const Task& task, const Repository& repository, const FilesSpec& spec, const Record* previous,
    const Installation& installation, const FileView& tip) {
  if (!spec.keep_kustomization && !spec.kustomization_override.empty()) return std::nullopt;
  std::optional<std::string> content = TRY(ReadIfPresent(tip, TRY(PathsOf(spec)).kustomization));
  if (!content && previous != nullptr) {
    const Provenance& last = previous->provenance;
    content = TRY(last.url.empty() || last.IsAt(spec.sync)
                      ? ReadIfPresent(tip, TRY(PathsOf(previous->spec.files)).kustomization)
                      : ReadAtFormerBranch(task, repository, spec, *previous));
  }
  if (spec.keep_kustomization) return content.value_or(KustomizationText(spec));
  return content && !WeWroteKustomization(*content, previous, installation) ? content
                                                                            : std::nullopt;
}

}  // namespace flux::bootstrap
