// The keys that can be offered to an SSH server.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "internal/base/context.h"
#include "internal/crypto/private_key.h"

namespace flux::git {

struct SshIdentity {
  crypto::SshPublicKey public_key;
  std::string description;  // for messages
  // As crypto::PrivateKey::SignForSsh().
  std::function<Result<std::string>(const Context&, std::string_view data,
                                    std::string_view algorithm)>
      sign;
};

SshIdentity KeyIdentity(const crypto::PrivateKey& key);

// The keys of the ssh-agent that listens at `socket_path`. libssh2's own client for the agent
// cannot be cancelled, and an agent may wait for its user to confirm.
Result<std::vector<SshIdentity>> AgentIdentities(const Context& context,
                                                 const std::string& socket_path);

}  // namespace flux::git
