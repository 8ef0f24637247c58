// Credentials from a program, by the client.authentication.k8s.io protocol.
#pragma once

#include <optional>
#include <string>

#include "internal/base/context.h"
#include "internal/kube/object.h"
#include "internal/kube/options.h"

namespace flux::kube {

struct ExecPlugin {
  ExecOptions program;
  std::string install_hint;
  Node cluster_info;  // null unless the plugin asks for it
  Duration timeout = std::chrono::minutes(1);

  bool operator==(const ExecPlugin&) const = default;
};

// A token, a client certificate with its key, or both.
struct ExecCredential {
  Secret token;
  std::string certificate_pem;
  Secret key_pem;
  std::optional<WallTime> expiry;
};

Status CheckExecOptions(const ExecOptions& program);

// A plugin that fails, prints anything else or overruns its timeout is kUnauthenticated. The error
// quotes the end of its stderr, but never its stdout or its arguments.
Result<ExecCredential> RunExecPlugin(const Context& context, const ExecPlugin& plugin);

}  // namespace flux::kube
