#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "internal/crypto/openpgp.h"
#include "internal/crypto/private_key.h"
#include "internal/git/objects.h"
#include "internal/git/options.h"

namespace flux::git {

// Makes commit objects, signed if the committer has a key. Safe to share between threads.
class CommitWriter {
 public:
  // Checks the settings and unlocks the key.
  static Result<CommitWriter> Create(const Committer& committer);

  Result<Object> Write(const CommitLinks& links, std::string_view message, WallTime time) const;

 private:
  CommitWriter() = default;

  std::string name_;
  std::string email_;
  std::optional<crypto::OpenPgpKey> openpgp_key_;
  std::optional<crypto::PrivateKey> ssh_key_;
};

}  // namespace flux::git
