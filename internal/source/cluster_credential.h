// The credential that the provider gives Flux for reading the repository.
#pragma once

#include "internal/base/context.h"
#include "internal/base/warning.h"
#include "internal/manifests/secrets.h"
#include "internal/source/repository.h"

namespace flux::source {

// The content of Flux's Git Secret. A key that source-controller cannot read is converted, and any
// other credential that it cannot use is refused. If `live_source` fails on the server's host key,
// the stored keys that the server no longer has are left out.
Result<manifests::SourceCredentials> CredentialsForCluster(const Context& context,
                                                           const Repository& repository,
                                                           const document::Node& live_source = {});

// Tries that credential against the repository, before it replaces one that works. An address that
// this machine cannot reach is only a warning.
Result<Warnings> TryClusterCredential(const Context& context, const Repository& repository);

}  // namespace flux::source
