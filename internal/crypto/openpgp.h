#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "internal/base/result.h"
#include "internal/base/secret.h"

namespace flux::crypto {

// An unlocked OpenPGP signing key. Cheap to copy, and safe to share between threads.
class OpenPgpKey {
 public:
  // `key_ring` is binary or armoured. `key_id` is a key id or fingerprint, and may be empty if any
  // key will do. For a primary key, its newest valid signing subkey signs, if it has one.
  static Result<OpenPgpKey> Parse(const Secret& key_ring, const Secret& passphrase,
                                  std::string_view key_id);

  // What `gpg --armor --detach-sign` prints.
  Result<std::string> SignDetached(std::string_view message) const;

 private:
  struct State;
  explicit OpenPgpKey(std::shared_ptr<State> state) : state_(std::move(state)) {}

  std::shared_ptr<State> state_;
};

}  // namespace flux::crypto
