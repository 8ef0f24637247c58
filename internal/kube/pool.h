#pragma once

#include <memory>

#include "internal/base/result.h"
#include "internal/kube/client.h"
#include "internal/kube/options.h"

namespace flux::kube {

// The clients of one process. Options that resolve alike share one client, with its connections,
// credentials and known kinds. All clients of one address share one token bucket, sized by the
// first to ask. Of the clients that nobody holds, only the latest few dozen are kept. Safe to share
// between threads.
class ClientPool {
 public:
  ClientPool();
  ~ClientPool();

  // Reads files and the environment, but neither uses the network nor runs a credential plugin.
  // The client may outlive the pool. kNotFound if the kubeconfig or an entry of it is missing.
  // kInvalid if the options name no cluster or contradict themselves, or if another file that they
  // need cannot be read.
  Result<std::shared_ptr<Client>> Connect(const ConnectionOptions& options);
  // The same, for a client that has no token, password or credential plugin.
  Result<std::shared_ptr<Client>> ConnectAnonymously(const ConnectionOptions& options);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace flux::kube
