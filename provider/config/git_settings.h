// The provider's `git` object.
#pragma once

#include "internal/source/git_settings.h"
#include "internal/tf/schema.h"

namespace flux::provider {

tf::Attribute GitAttribute();
tf::Validator GitAddress();
tf::Validator BranchName();

// Whether every value of `git` that goes into Flux's files is known. Credentials may still be
// unknown.
bool FileInputsAreKnown(const tf::Value& git);

// Reads no file. An unknown credential counts as present, so the result is good for rendering once
// FileInputsAreKnown(), and for connecting once `git` is wholly known.
Result<source::GitSettings> ToGitSettings(const tf::Value& git);
// Reads the file that `gpg_key_ring` names, if it is set, into the committer.
Status LoadKeyRing(const tf::Value& git, git::Committer& committer);

}  // namespace flux::provider
