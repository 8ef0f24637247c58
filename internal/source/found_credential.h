// A Git credential that someone else put in the cluster, such as a read-only deploy key.
#pragma once

#include "internal/base/context.h"
#include "internal/document/node.h"
#include "internal/source/git_settings.h"

namespace flux::source {

// How source-controller would reach `url` with `secret`, which may be null.
git::Access AccessInSecret(const Url& url, const document::Node& secret);

// Whether two Secrets would log in as the same user. Host keys and certificate authorities do not
// count.
bool HaveSameLogin(const document::Node& secret, const document::Node& other);

// Whether the live `secret` has a login with which Flux can fetch `source`. The login is tried from
// this machine. If that proves nothing, the status of `live_source`, which may be null, decides.
Result<bool> HasWorkingLogin(const Context& context, const GitSettings& settings,
                             const OpenRemote& open_remote, const document::Node& secret,
                             const document::Node& source, const document::Node& live_source);

// Whether a live GitRepository's status says that its credential was refused or cannot be used.
bool FailsOnCredentials(const document::Node& live_source);

}  // namespace flux::source
