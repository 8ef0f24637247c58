#pragma once

#include <memory>

#include "internal/bootstrap/environment.h"

namespace flux::bootstrap {

// Fetches the HTTP(S) files and Git bases that a kustomization names, through the proxy and with
// the certificate authority of `access`. It sends none of the provider's credentials, since
// kustomize-controller has none when it builds the same files.
std::shared_ptr<kustomize::RemoteLoader> NewRemoteLoader(const git::Access& access,
                                                         OpenRemote open_remote);

}  // namespace flux::bootstrap
