// Waiting for a pull request to be merged.
//
// A squash or a rebase replaces the provider's commit, so the base branch's files decide whether
// the request is merged. The host's API only says why it is not, and is asked less often than Git.
#pragma once

#include "internal/base/file_view.h"
#include "internal/delivery/delivery.h"
#include "internal/delivery/forge/forge.h"
#include "internal/delivery/request_branch.h"

namespace flux::delivery {

// A change that is in review.
struct Review {
  source::Branch base;
  FileChanges changes;
  RequestBranch branch;
  forge::PullRequest request;
};

// Keeps `review` up to date, and turns auto-merge on if the settings ask for it. Succeeds once the
// base has the changes, or the host has merged the request with other content. Fails at once if the
// request is declined, is edited or conflicts. After a timeout, the error says what held it up.
Status AwaitMerge(const Destination& destination, forge::Forge& forge, Review& review);

}  // namespace flux::delivery
