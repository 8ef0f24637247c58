#include "internal/delivery/kustomization_file.h"

#include "internal/base/strings.h"
#include "internal/document/node.h"
#include "internal/manifests/paths.h"
#include "internal/source/git_source.h"
#include "internal/source/revision.h"

namespace flux::delivery {
namespace {

using document::Node;

// Gives nothing unless the user owned the file.
Result<std::optional<std::string>> ReadAtFormerBranch(const Context& context,
                                                      const source::Repository& repository,
                                                      const manifests::FilesSpec& spec,
                                                      const manifests::FileRecord& previous) {
  const std::string path = TRY(manifests::PathsOf(previous.spec)).kustomization;
  const bool was_imported =
      previous.kustomization_is_foreign && !previous.spec.kustomization_override.empty();
  if (previous.files.contains(path) && !was_imported) return std::nullopt;
  Node source;
  source.Ensure({"spec", "url"}) = previous.url;
  source.Ensure({"spec", "ref", "branch"}) = previous.branch;
  const Result<source::Revision> former = source::ReadGitRevision(context, {repository}, source);
  TRY(context.Check());
  if (former) return ReadIfPresent(*former->files, path);
  return Refuse(
      "kustomization.yaml would be lost",
      fmt::format("Git owns {}. Branch {} lacks it, and it cannot be copied from branch {} of {}: "
                  "{}\n\nCommit it as {} first.",
                  path, Quote(spec.sync.branch), Quote(previous.branch), previous.url,
                  former.error().message, TRY(manifests::PathsOf(spec)).kustomization));
}

}  // namespace

bool ProviderWroteKustomization(std::string_view content, const manifests::FileRecord* previous,
                                std::string_view unfinished_override) {
  const std::string digest = manifests::ShortFileDigest(content);
  if (digest == manifests::ShortFileDigest(manifests::kDefaultKustomization) ||
      digest == unfinished_override) {
    return true;
  }
  return previous != nullptr && !previous->spec.keep_kustomization &&
         !previous->kustomization_is_foreign &&
         digest == manifests::ShortFileDigest(manifests::KustomizationText(previous->spec));
}

Result<std::optional<std::string>> FindUsersKustomization(const Context& context,
                                                          const source::Repository& repository,
                                                          const manifests::FilesSpec& spec,
                                                          const manifests::FileRecord* previous,
                                                          std::string_view unfinished_override,
                                                          const FileView& tip) {
  if (!spec.keep_kustomization && !spec.kustomization_override.empty()) return std::nullopt;
  std::optional<std::string> content =
      TRY(ReadIfPresent(tip, TRY(manifests::PathsOf(spec)).kustomization));
  if (!content && previous != nullptr) {
    content = TRY(previous->url.empty() || previous->IsAt(spec.sync)
                      ? ReadIfPresent(tip, TRY(manifests::PathsOf(previous->spec)).kustomization)
                      : ReadAtFormerBranch(context, repository, spec, *previous));
  }
  if (spec.keep_kustomization) return content.value_or(manifests::KustomizationText(spec));
  return content && !ProviderWroteKustomization(*content, previous, unfinished_override)
             ? content
             : std::nullopt;
}

Result<std::string> FindTakenOverKustomization(const manifests::FileRecord& record,
                                               std::string_view unfinished_override,
                                               const FileView& tip) {
  const std::string path = TRY(manifests::PathsOf(record.spec)).kustomization;
  if (!record.spec.kustomization_override.empty() || !record.files.contains(path)) return "";
  const std::optional<std::string> in_git = TRY(ReadIfPresent(tip, path));
  return in_git && !ProviderWroteKustomization(*in_git, &record, unfinished_override) ? path : "";
}

std::string ChangingOverride(const forecast::PlannedCommit& commit,
                             const manifests::FilesSpec& spec,
                             const manifests::FilesSpec* previous) {
  const std::string path = manifests::PathsOf(spec).value_or(manifests::FilePaths()).kustomization;
  if (!commit.files.contains(path) || !commit.changes.contains(path)) return "";
  if (!spec.kustomization_override.empty()) return commit.files.at(path);
  const bool had_override = previous != nullptr && !previous->kustomization_override.empty();
  return had_override && commit.wrote_former_kustomization ? manifests::KustomizationText(*previous)
                                                           : "";
}

}  // namespace flux::delivery
