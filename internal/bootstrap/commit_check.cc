#include "internal/bootstrap/commit_check.h"

#include "internal/base/strings.h"
#include "internal/bootstrap/files.h"
#include "internal/bootstrap/neighbours.h"
#include "internal/checks/committed_secrets.h"

namespace flux::bootstrap {
namespace {

// Private keys are known by their form.
std::vector<Secret> CredentialsOf(const GitSettings& git, const Spec& spec) {
  std::vector<Secret> credentials{git.committer.openpgp_passphrase,
                                  git.committer.ssh_signing_passphrase};
  for (const git::Access* access : {&git.push, &git.cluster_access()}) {
    credentials.insert(credentials.end(), {access->url.password, access->http.password,
                                           access->http.bearer_token, access->ssh.passphrase});
  }
  if (const auto login = Cut(spec.registry_credentials.Reveal(), ":")) {
    credentials.emplace_back(std::string(login->second));
  }
  return credentials;
}

// The rest of gotk-components.yaml is the release's.
std::string ControllerSettingsText(const Spec& spec) {
  std::string text;
  for (const auto& [name, settings] : spec.files.components.options.controllers) {
    text += Join(settings.args, "\n") + "\n";
    for (const manifests::StringMap* map : {&settings.env, &settings.service_account_annotations}) {
      for (const auto& [key, value] : *map) text += value + "\n";
    }
  }
  return text;
}

Status CheckSecrets(const Task& task, const Request& request, const Proposal& proposal) {
  const manifests::FilePaths paths = TRY(PathsOf(request.spec.files));
  checks::PendingCommit commit;
  for (const auto& [path, content] : proposal.changes) {
    const bool is_components = path.ends_with(manifests::kComponentsFile);
    if (content) {
      commit.texts[is_components ? "`controllers`" : path] =
          is_components ? ControllerSettingsText(request.spec) : *content;
    }
  }
  // The release's text has words, such as "password", that would pass for a secret already there.
  const bool has_settings = !request.spec.files.components.options.controllers.empty();
  for (const std::string& directory : {paths.directory, proposal.former_directory}) {
    const FileView& tip = *proposal.tip.snapshot.files;
    std::vector<std::string> names{std::string(manifests::kSyncFile),
                                   std::string(manifests::kKustomizationFile)};
    for (const auto& [name, content] : request.spec.files.additional_files) names.push_back(name);
    for (const std::string& name : names) {
      commit.already_in_git += TRY(ReadIfPresent(tip, JoinPath(directory, name))).value_or("");
    }
  }
  if (has_settings && request.previous != nullptr) {
    commit.already_in_git += ControllerSettingsText(request.previous->spec);
  }
  std::vector<Node> secrets;
  for (const Node& object : proposal.goal.build.objects) {
    if (kube::IsKind(object, "", "Secret") && proposal.owned.contains(ObjectRef::Of(object))) {
      secrets.push_back(object);
    }
  }
  commit.objects = secrets;
  return checks::CheckNoSecretIsCommitted(commit,
                                          CredentialsOf(task.environment.git, request.spec));
}

}  // namespace

Status CheckCommit(const Task& task, const Request& request, const Proposal& proposal) {
  if (request.spec.read_only || proposal.changes.empty()) return {};
  TRY(CheckSecrets(task, request, proposal));
  const manifests::FilePaths paths = TRY(PathsOf(request.spec.files));
  if (request.is_replacement || TRY(ReadIfPresent(*proposal.tip.snapshot.files, paths.sync)))
    return {};
  return CheckNoOtherClusterBuilds(task, paths.directory, proposal.tip.snapshot, proposal.after);
}

}  // namespace flux::bootstrap
