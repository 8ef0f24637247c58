#pragma once

#include <functional>
#include <string>

#include "internal/crypto/private_key.h"
#include "internal/git/options.h"
#include "internal/git/patience.h"
#include "internal/http/client.h"

namespace flux::git {

// The short-lived tokens of one installation of a GitHub App. For one thread at a time.
class InstallationTokens {
 public:
  static Result<InstallationTokens> Create(const GitHubApp& app);

  // Mints a token at first, and again when three quarters of its life have passed.
  Result<Secret> Get(const Context& context, http::Client& client);
  // For when the server has stopped accepting the token.
  void Forget() { token_ = Secret(); }
  // Calls `attempt` with a token, and again while the answer may be the token's fault. GitHub's
  // servers take some seconds to learn of a new token, so that one is tried again. A token that has
  // stopped working is replaced.
  Result<http::Response> Use(const Context& context, http::Client& client,
                             const std::function<Result<http::Response>(const Secret&)>& attempt);

  // Whether GitHub's API has ever answered, and whether it last asked us to slow down.
  Outage outage() const { return outage_; }

 private:
  InstallationTokens(std::string app_id, std::string endpoint, crypto::PrivateKey key)
      : app_id_(std::move(app_id)), endpoint_(std::move(endpoint)), key_(std::move(key)) {}

  Status Mint(const Context& context, http::Client& client);

  std::string app_id_;
  std::string endpoint_;
  crypto::PrivateKey key_;
  Secret token_;
  WallTime renew_at_;
  TimePoint minted_at_;
  bool has_worked_ = false;
  Outage outage_ = Outage::kUnreached;
};

}  // namespace flux::git
