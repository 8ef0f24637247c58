// Refuses a commit that would put an unencrypted secret in Git.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "internal/base/file_view.h"
#include "internal/base/secret.h"
#include "internal/document/node.h"

namespace flux::checks {

struct PendingCommit {
  // The user-written texts that the commit would contain. Each key names its text in messages.
  FileMap texts;
  // The objects built from `texts`, including the Secrets that a secretGenerator creates.
  std::span<const document::Node> objects;
  // The content of the files that the commit replaces. A secret that is already there is not
  // refused again.
  std::string already_in_git;
};

// Refuses a private key, a password in a URL or in an unencrypted Secret, and any of the provider's
// `credentials`. The error says where each secret is, and never quotes one.
Status CheckNoSecretIsCommitted(const PendingCommit& commit, std::span<const Secret> credentials);

}  // namespace flux::checks
