// The provider's `git` object.
#pragma once

#include "internal/bootstrap/environment.h"
#include "internal/tf/diagnostics.h"
#include "internal/tf/schema.h"

namespace flux::provider {

tf::Attribute GitAttribute();
tf::Validator GitAddress();
tf::Validator BranchName();

// The rules that span attributes, as far as their values are known.
void ValidateGit(const tf::Value& git, tf::Diagnostics& diagnostics);

// Whether all that goes into the files in Git is known, even if a credential is not yet.
bool DecidesFiles(const tf::Value& git);

// Reads no file. An unknown credential counts as present, so the result serves for rendering once
// DecidesFiles(), and for connecting once `git` is wholly known.
Result<bootstrap::GitSettings> ToGitSettings(const tf::Value& git);
// Reads `gpg_key_ring`, if it is set, into the committer.
Status LoadKeyRing(const tf::Value& git, git::Committer& committer);

}  // namespace flux::provider
