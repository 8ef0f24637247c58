// Fetching the HTTP(S) files and Git bases that a kustomization names.
#pragma once

#include <memory>

#include "internal/git/options.h"
#include "internal/kustomize/remote.h"
#include "internal/source/git_settings.h"

namespace flux::source {

// The loader uses the proxy and the certificate authority of `access`. It sends none of the
// provider's credentials, since kustomize-controller has none when it builds the same files.
std::shared_ptr<kustomize::RemoteLoader> NewRemoteLoader(const git::Access& access,
                                                         OpenRemote open_remote);

}  // namespace flux::source
