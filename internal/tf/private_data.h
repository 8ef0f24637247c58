#pragma once

#include <map>
#include <string>
#include <string_view>

namespace flux::tf {

// Notes that Terraform keeps beside a resource's state and never shows. They are not encrypted,
// and changing them plans no update. What a plan sets reaches its apply, but not the second plan
// that Terraform makes just before applying. Delete() does not get them if the resource is being
// replaced because it is tainted, and Terraform drops them if the provider dies during an
// update, so every operation must be safe without them.
//
// The encoding is terraform-plugin-framework's, so a provider built on that can take the state
// over, and its own entries pass through untouched.
class PrivateData {
 public:
  // Bytes in any other encoding hold nothing that could be used, and are dropped.
  static PrivateData Decode(std::string_view bytes);
  std::string Encode() const;

  bool empty() const { return encoded_.empty(); }
  // Empty if there is no such key.
  std::string Get(std::string_view key) const;
  // `text` is UTF-8, and removes the key if empty. Keys that start with a dot are reserved.
  void Set(const std::string& key, std::string_view text);

 private:
  std::map<std::string, std::string, std::less<>> encoded_;
};

}  // namespace flux::tf
