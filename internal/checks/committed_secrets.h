#pragma once

#include <span>
#include <string>
#include <string_view>

#include "internal/base/file_view.h"
#include "internal/base/secret.h"
#include "internal/document/node.h"

namespace flux::checks {

struct PendingCommit {
  // Whatever the user wrote that the commit would hold, by a name for messages.
  FileMap texts;
  // The objects that those texts build, which shows what a secretGenerator makes of them.
  std::span<const document::Node> objects;
  // The files that the commit replaces. What they already show is not refused again.
  std::string already_in_git;
};

// Refuses a private key, a password in a URL or in an unencrypted Secret, and any of `credentials`.
// The error says where each is, and quotes none.
Status CheckNoSecretIsCommitted(const PendingCommit& commit, std::span<const Secret> credentials);

}  // namespace flux::checks
