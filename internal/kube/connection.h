// From the user's options, kubeconfig files and the environment to one way of reaching a cluster.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "internal/http/client.h"
#include "internal/kube/exec_plugin.h"
#include "internal/kube/options.h"

namespace flux::kube {

struct Connection {
  std::string address;  // with any path prefix, and no final slash
  http::ClientOptions transport;
  Secret authorization;    // a header's value
  std::string token_file;  // while it can be read, it takes the place of `authorization`
  std::optional<ExecPlugin> exec;
  std::vector<http::Header> impersonation;

  bool operator==(const Connection&) const = default;
};

inline constexpr std::string_view kServiceAccountDirectory =
    "/var/run/secrets/kubernetes.io/serviceaccount";

// The kubeconfig is config_path, config_paths, $KUBE_CONFIG_PATH or $KUBE_CONFIG_PATHS, whichever
// is set first; never $KUBECONFIG or ~/.kube/config. Only options that say nothing at all about a
// cluster or a user mean the cluster that this process runs in. A kubeconfig, or an entry of
// it, that is missing is kNotFound. Every other error is kInvalid.
Result<Connection> ResolveConnection(
    const ConnectionOptions& options,
    std::string_view service_account_directory = kServiceAccountDirectory);

}  // namespace flux::kube
