#include "internal/checks/commit.h"

#include <re2/re2.h>

#include <set>

#include "internal/base/strings.h"
#include "internal/checks/committed_secrets.h"
#include "internal/checks/edit_summary.h"
#include "internal/checks/unlisted_files.h"
#include "internal/forecast/other_clusters.h"
#include "internal/forecast/read_log.h"
#include "internal/manifests/options.h"
#include "internal/manifests/paths.h"

namespace flux::checks {
namespace {

using cluster::ObjectRefs;
using document::Node;
using kube::ObjectRef;

// The only text in gotk-components.yaml that the user wrote. The rest is the release's, and has
// words such as "password" that would pass for a secret.
std::string ControllerSettingsText(const manifests::FilesSpec& spec) {
  std::string text;
  for (const auto& [name, settings] : spec.components.options.controllers) {
    text += Join(settings.args, "\n") + "\n";
    for (const manifests::StringMap* map : {&settings.env, &settings.service_account_annotations,
                                            &settings.pod_labels, &settings.pod_annotations}) {
      for (const auto& [key, value] : *map) text += value + "\n";
    }
  }
  return text;
}

// The text of the user's that the commit replaces. A secret that it shows is in Git already.
Result<std::string> ReadReplacedText(const forecast::PlannedChange& change,
                                     const manifests::FilesSpec& spec,
                                     const manifests::FilesSpec* previous) {
  std::vector<std::string> names{std::string(manifests::kSyncFile),
                                 std::string(manifests::kKustomizationFile)};
  for (const auto& [name, content] : spec.additional_files) names.push_back(name);
  const manifests::FilePaths paths = TRY(manifests::PathsOf(spec));
  std::string text;
  for (const std::string& directory : {paths.directory, change.former.directory}) {
    for (const std::string& name : names) {
      text +=
          TRY(ReadIfPresent(*change.commit.base.tip.files, JoinPath(directory, name))).value_or("");
    }
  }
  if (previous != nullptr && !spec.components.options.controllers.empty())
    text += ControllerSettingsText(*previous);
  return text;
}

}  // namespace

Status CheckNoLinkIsInTheWay(const source::Revision& tip, const FileChanges& changes) {
  using enum FileView::Kind;
  for (const auto& [changed, content] : changes) {
    for (std::string_view path = changed; !path.empty(); path = ParentPath(path)) {
      if (TRY(tip.files->Stat(path)) != kMissing) break;
      if (tip.with_links->Stat(path) == kMissing) continue;
      return Refuse("Flux does not follow symbolic links",
                    fmt::format("{} is a symbolic link in Git, or lies behind one. Put the real "
                                "file or directory there.",
                                path));
    }
  }
  return {};
}

Status CheckFluxCanFetchNewFiles(const source::Revision& tip, const FileChanges& changes) {
  // Its Git library keeps to Windows' rules for devices and for .git, on every system.
  static const RE2 kUnusable(
      R"((?i)\\|\.\./|(^|/)(con|prn|aux|nul|com[1-9]|lpt[1-9]|conin\$|conout\$)($|[/ .:]))"
      R"(|(^|/)(\.git|git~1)[. ]*($|[/:]))");
  for (const auto& [path, content] : changes) {
    if (!content || !RE2::PartialMatch(path, kUnusable) ||
        TRY(tip.files->Stat(path)) != FileView::Kind::kMissing)
      continue;
    return Refuse("Flux cannot fetch a file of this name",
                  fmt::format("{} would stop every cluster that follows the branch. Flux refuses a "
                              "backslash, a directory that ends in \"..\", and a name that Windows "
                              "reserves, such as aux, con or nul. Choose another name.",
                              Quote(path)));
  }
  return {};
}

Status CheckCommitHasNoSecret(const forecast::PlannedChange& change,
                              const manifests::FilesSpec& spec,
                              const manifests::FilesSpec* previous,
                              std::span<const Secret> credentials) {
  if (change.commit.own_changes.empty()) return {};
  const std::string components = TRY(manifests::PathsOf(spec)).components;
  PendingCommit commit;
  commit.already_in_git = TRY(ReadReplacedText(change, spec, previous));
  for (const auto& [path, content] : change.commit.own_changes) {
    if (!content) continue;
    const bool is_components = path == components;
    commit.texts[is_components ? "`controllers`" : path] =
        is_components ? ControllerSettingsText(spec) : *content;
  }
  std::vector<Node> secrets;
  const forecast::FluxBuild& build = change.desired.build;
  const ObjectRefs written = forecast::OwnedObjects(build, manifests::PathsIn(change.commit.files));
  for (const Node& object : build.objects) {
    const ObjectRef ref = ObjectRef::Of(object);
    if (kube::IsKind(object, "", "Secret") && (change.owned.contains(ref) || written.contains(ref)))
      secrets.push_back(object);
  }
  commit.objects = secrets;
  return CheckNoSecretIsCommitted(commit, credentials);
}

Status CheckNoOtherClusterBuilds(const forecast::BuildContext& building,
                                 const forecast::PlannedCommit& commit,
                                 const manifests::FilesSpec& spec) {
  const manifests::FilePaths paths = TRY(manifests::PathsOf(spec));
  if (commit.own_changes.empty() || TRY(ReadIfPresent(*commit.base.tip.files, paths.sync)))
    return {};
  const std::optional<forecast::OtherCluster> other =
      TRY(forecast::FindAffectedCluster(building, paths.directory, commit.base, commit.after));
  if (!other) return {};
  return Refuse(
      "The change would break another cluster's sync",
      fmt::format(
          "The cluster whose Flux files are in {} syncs all of ./{}, and so would build {} too. "
          "Choose a path outside that one. If no cluster uses those files any more, delete them.",
          other->flux_directory, other->path, paths.directory));
}

Result<Warnings> WarnOfOverwrittenEdits(const forecast::PlannedCommit& commit,
                                        const manifests::FilesSpec& spec,
                                        const manifests::RecordedFiles& recorded) {
  const manifests::FilePaths paths = TRY(manifests::PathsOf(spec));
  Warnings warnings;
  for (const auto& [path, content] : commit.own_changes) {
    const std::optional<std::string> in_git = TRY(ReadIfPresent(*commit.base.tip.files, path));
    if (!in_git || !content || (path == paths.kustomization && commit.wrote_former_kustomization))
      continue;
    std::string written = *content;
    if (const auto file = recorded.find(path); file != recorded.end()) {
      if (file->second.digest == manifests::FileDigest(*in_git)) continue;
      written = file->second.content.value_or(written);
    } else if (path == paths.components || path == paths.sync) {
      continue;  // another tool rendered the file, so it holds nobody's work
    }
    warnings.push_back(
        {"An edit in Git will be overwritten",
         fmt::format("{} has an edit that {}.\n\nTo keep it, put it in the configuration, or make "
                     "it a patch in kustomization.yaml and set keep_kustomization = true.",
                     path, SummarizeEdit(written, *in_git))});
  }
  return warnings;
}

Result<Warnings> WarnOfUnlistedAdditionalFiles(const forecast::BuildContext& building,
                                               const forecast::PlannedCommit& commit,
                                               const manifests::FilesSpec& spec,
                                               const forecast::Forecast& after) {
  const manifests::FilePaths paths = TRY(manifests::PathsOf(spec));
  std::set<std::string> written;
  for (const auto& [name, content] : spec.additional_files) {
    std::string path = JoinPath(paths.directory, name);
    if (commit.changes.contains(path) || commit.changes.contains(paths.kustomization))
      written.insert(std::move(path));
  }
  std::set<std::string> unread = FindUnreadManifests(after, std::move(written));
  if (unread.empty()) return {};
  // The forecast is of the ref that Flux follows, which may not have this commit yet.
  const forecast::ReadLog log(*commit.after.files);
  if (!TRY(forecast::IfItBuilds(forecast::BuildFlux(building, log, spec)))) return {};
  for (const std::string& path : log.paths()) unread.erase(path);
  return WarnOfUnlistedFiles(unread);
}

Warnings WarnOfStrandedObjects(const std::string& directory, const ObjectRefs& stranded) {
  std::vector<std::string> names;
  for (const ObjectRef& ref : stranded) names.push_back(ref.ToString());
  return {{"Flux's files are kept",
           fmt::format("{} stays in Git, because a cluster that still follows it would otherwise "
                       "prune what its kustomization.yaml brings in:{}\n\nDelete the directory "
                       "once no cluster follows it.",
                       directory, Bullets(names))}};
}

}  // namespace flux::checks
