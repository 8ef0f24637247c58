// How the user says which cluster to reach, and as whom.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "internal/base/secret.h"

namespace flux::kube {

// A program that prints credentials.
struct ExecOptions {
  std::string api_version;
  std::string command;
  std::vector<std::string> args;
  std::map<std::string, std::string> env;

  bool operator==(const ExecOptions&) const = default;
};

// A token bucket: `burst` requests at once, and `qps` a second after that.
struct RateLimit {
  double qps = 50;
  int burst = 100;
};

// Empty means unset. What is set overrides the kubeconfig. Certificates and keys are PEM.
struct ConnectionOptions {
  std::string host;
  std::string username;
  Secret password;
  bool insecure = false;
  std::string client_certificate;
  Secret client_key;
  std::string cluster_ca_certificate;
  std::string config_path;
  std::vector<std::string> config_paths;
  std::string config_context;
  std::string config_context_auth_info;
  std::string config_context_cluster;
  Secret token;
  Secret proxy_url;
  std::string tls_server_name;
  std::optional<ExecOptions> exec;
  RateLimit rate_limit;
};

}  // namespace flux::kube
