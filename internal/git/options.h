// How to reach a repository, and who commits to it. Keys, certificates and known_hosts may be given
// as people save them: see crypto::CleanKeyText().
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "internal/base/clock.h"
#include "internal/base/secret.h"
#include "internal/base/url.h"

namespace flux::git {

struct GitHubApp {
  std::string app_id;
  std::string installation_id;
  Secret private_key;
  std::string base_url;  // of the API; empty for https://api.github.com

  bool operator==(const GitHubApp&) const = default;
};

// At most one kind of credential. With none, the URL's are used, or else access is anonymous.
struct HttpAccess {
  std::string username;
  Secret password;
  Secret bearer_token;
  std::optional<GitHubApp> github_app;
  std::string certificate_authority;  // PEM, trusted as well as the machine's roots

  bool operator==(const HttpAccess&) const = default;
};

struct SshAccess {
  std::string username;  // empty: the URL's user, or else "git"
  Secret private_key;
  Secret passphrase;
  // Offer the keys of the agent at $SSH_AUTH_SOCK, after `private_key`. Implied when that is empty.
  bool agent = false;
  std::vector<std::string> host_key_algorithms;  // in order of preference; empty for the default
  // The pinned host keys. With none, the first key that the server shows becomes the pin.
  std::string known_hosts;
  // How long to keep offering a key that has never been accepted: hosts are slow to learn new ones.
  Duration new_key_patience = std::chrono::seconds(8);
  // Ask the server for the URL's path without its first slash. See HasRelativePath().
  bool relative_path = false;

  bool operator==(const SshAccess&) const = default;
};

struct Access {
  Url url;  // from ParseAddress(); its scheme decides whether `http` or `ssh` applies
  HttpAccess http;
  SshAccess ssh;
  // An http, https or socks5 proxy. Empty: the usual variables decide, which for SSH is ALL_PROXY.
  Secret proxy_url;

  bool operator==(const Access&) const = default;
};

// What to do about a pinned host key that the server no longer has. Finding one takes a connection
// for each type of key.
enum class OutdatedPins : uint8_t { kKeep, kDrop };

// The author and committer. Commits are signed if there is a key, of one kind or the other.
struct Committer {
  std::string name;
  std::string email;
  Secret openpgp_key_ring;  // its bytes, binary or armoured
  Secret openpgp_passphrase;
  std::string openpgp_key_id;  // empty: the first key that can sign
  Secret ssh_signing_key;
  Secret ssh_signing_passphrase;

  bool operator==(const Committer&) const = default;
};

}  // namespace flux::git
