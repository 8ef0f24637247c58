// Between the resource's attributes and the bootstrap module's types.
#pragma once

#include <optional>
#include <string>

#include "internal/bootstrap/environment.h"
#include "internal/bootstrap/spec.h"
#include "internal/tf/private_data.h"
#include "internal/tf/resource.h"

namespace flux::provider {

// The keys of the resource's private data. State from the Go provider has none of them.
namespace note {
// What `latest` meant at the last refresh. Terraform plans twice but refreshes once, so both plans
// and the apply agree on it.
inline constexpr const char* kLatestVersion = "latest_version";
// What `latest` meant at the last apply.
inline constexpr const char* kInstalledVersion = "installed_version";
// The provider's host key algorithms at the last apply, in brackets.
inline constexpr const char* kHostKeyAlgorithms = "host_key_algorithms";
// The version that the state had before a refresh took a newer one from Git.
inline constexpr const char* kVersionBeforeGit = "version_before_git";
// The commit that the last refresh or apply saw, with its branch and URL. Both of Terraform's plans
// work their values out from it, and so agree whatever is pushed between them.
inline constexpr const char* kSeenCommit = "seen_commit";
// The last refresh found a pause that the configuration did not ask for, or a suspended source.
inline constexpr const char* kPaused = "paused";
// The members of bootstrap::Provenance.
inline constexpr const char* kCluster = "cluster";
inline constexpr const char* kOwner = "owner";
inline constexpr const char* kUrl = "url";
inline constexpr const char* kBranch = "branch";
inline constexpr const char* kPushHostKeys = "push_host_keys";
inline constexpr const char* kMarked = "marked";
inline constexpr const char* kForeignNamespace = "foreign_namespace";
inline constexpr const char* kForeignKustomization = "foreign_kustomization";
inline constexpr const char* kForeignSecret = "foreign_secret";
// Set by the plan of a create. If Delete() finds it, Terraform is replacing a tainted resource, and
// has withheld that resource's own entries.
inline constexpr const char* kPlannedAsNew = "planned_as_new";
// The last refresh could not look, so the next apply must converge whatever the plan shows.
inline constexpr const char* kUnobserved = "unobserved";
}  // namespace note

// What `change` asks for. Its configuration is known. Unless a refresh has resolved it, the
// version stays `latest`.
Result<bootstrap::Spec> ToSpec(const tf::Change& change, const tf::PrivateData& notes,
                               const bootstrap::GitSettings& git);
Result<bootstrap::Record> ToRecord(const tf::Value& state, const tf::PrivateData& notes,
                                   const bootstrap::GitSettings& git);

// Notes what a later operation needs to know of a successful apply.
void NoteApplied(const bootstrap::Spec& spec, const bootstrap::GitSettings& git,
                 const bootstrap::Provenance& provenance, tf::PrivateData& notes);
void NoteProvenance(const bootstrap::Provenance& provenance, tf::PrivateData& notes);

// The commit may be empty. So is the result, if the note is of another branch or URL.
void NoteSeenCommit(const std::string& commit, const bootstrap::GitSettings& git,
                    tf::PrivateData& notes);
std::string SeenCommit(const bootstrap::GitSettings& git, const tf::PrivateData& notes);

// The version that `state` has installed, which is `latest` only if that cannot be told.
std::string InstalledVersion(const tf::Value& state, const tf::PrivateData& notes);
// Whether `attributes` make the version depend on a mirror's newest release.
bool FollowsLatest(const tf::Value& attributes);

// The directory and the branch that the resource writes, as a claim names them.
Result<std::string> PlaceOfFiles(const tf::Value& attributes, const std::string& branch);

// `repository_files`, in the mode that `attributes` choose.
tf::Value FilesValue(const tf::Value& attributes, const FileMap& files);

// Whether the change is only to attributes that matter to later operations, such as `timeouts`, so
// that Git and the cluster need not even be reached.
bool IsBookkeeping(const tf::Change& change);
// The same, if what a refresh found is set aside.
bool KeepsSettings(const tf::Change& change);

}  // namespace flux::provider
