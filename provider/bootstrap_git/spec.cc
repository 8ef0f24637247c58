#include "provider/bootstrap_git/spec.h"

#include "internal/manifests/files_spec.h"
#include "provider/bootstrap_git/repository_files.h"
#include "provider/bootstrap_git/schema.h"
#include "provider/common/spec.h"

namespace flux::provider {
namespace {

using tf::Value;

// The argument goes first, so that the user's own arguments override it.
void PassHostKeyAlgorithmsToSourceController(const std::string& algorithms, lifecycle::Spec& spec) {
  if (algorithms.empty() || !spec.delivery->writes_files()) return;
  std::vector<std::string>& args =
      spec.files.components.options.controllers["source-controller"].args;
  args.insert(args.begin(), "--ssh-hostkey-algos=" + algorithms);
}

// The fields that a plan and a state give in the same way.
Result<lifecycle::Spec> SpecOf(const Value& attributes, const source::GitSettings& git) {
  lifecycle::Spec spec = TRY(ToStruct(BootstrapGitAttributes, attributes));
  const git::Access& reader = git.cluster_access();
  manifests::FilesSpec& files = spec.files;
  files.anonymous = spec.manage_source_secret && source::IsAnonymous(reader);
  files.sync.url = source::SyncUrl(reader);
  files.sync.branch = git.branch;
  if (spec.manage_source_secret && reader.http.github_app) files.sync.provider = "github";
  return spec;
}

}  // namespace

Result<lifecycle::Spec> ToBootstrapSpec(const tf::Change& change, const PrivateState& private_state,
                                        const source::GitSettings& git) {
  lifecycle::Spec spec = TRY(SpecOf(change.planned, git));
  PassHostKeyAlgorithmsToSourceController(HostKeyAlgorithmsOf(git), spec);
  return CompleteSpec(std::move(spec), change, private_state);
}

Result<lifecycle::PriorState> ToBootstrapPriorState(const Value& state,
                                                    const PrivateState& private_state,
                                                    const source::GitSettings& git) {
  lifecycle::Spec spec = TRY(SpecOf(state, git));
  PassHostKeyAlgorithmsToSourceController(
      private_state.AppliedHostKeyAlgorithms().value_or(HostKeyAlgorithmsOf(git)), spec);
  lifecycle::PriorState prior = CompletePriorState(std::move(spec), state, private_state);
  prior.files = FromRepositoryFiles(state);
  return prior;
}

}  // namespace flux::provider
