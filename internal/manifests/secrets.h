// The Secrets that go to the cluster and never to Git. The nodes hold credentials: never log one.
#pragma once

#include <string>
#include <string_view>

#include "internal/base/result.h"
#include "internal/base/secret.h"
#include "internal/document/node.h"

namespace flux::manifests {

// What source-controller reads the repository with. Fill in one kind; empty fields give no key.
struct SourceCredentials {
  std::string username;
  Secret password;  // with `identity`, its passphrase
  Secret bearer_token;
  std::string ca_pem;  // goes with any kind

  Secret identity;           // the SSH private key
  std::string identity_pub;  // as a line of authorized_keys
  std::string known_hosts;

  std::string github_app_id;
  std::string github_app_installation_id;
  Secret github_app_private_key;
  std::string github_app_base_url;
};

// All values are in `data`, so that a key left out of a later apply is removed.
document::Node SourceSecret(std::string_view name, std::string_view namespace_name,
                            const SourceCredentials& credentials);

// The image pull Secret for `registry`. kInvalid unless `credentials` is "user:password".
Result<document::Node> PullSecret(std::string_view name, std::string_view namespace_name,
                                  std::string_view registry, const Secret& credentials);

}  // namespace flux::manifests
