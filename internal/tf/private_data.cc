#include "internal/tf/private_data.h"

#include "internal/base/encoding.h"
#include "internal/base/strings.h"
#include "internal/document/json.h"

namespace flux::tf {

PrivateData PrivateData::Decode(std::string_view bytes) {
  PrivateData data;
  const document::Node object = document::ParseJson(bytes).value_or(document::Node());
  for (const auto& [key, value] : object.members()) {
    if (value.is_string()) data.encoded_.emplace(key, value.text());
  }
  return data;
}

std::string PrivateData::Encode() const {
  if (empty()) return "";
  document::Node object = document::Node::Map();
  for (const auto& [key, value] : encoded_) object.Ensure(key) = value;
  return document::ToJson(object);
}

std::string PrivateData::Get(std::string_view key) const {
  const auto found = encoded_.find(key);
  if (found == encoded_.end()) return "";
  const std::string json = Base64Decode(found->second).value_or("");
  return document::ParseJson(json).value_or(document::Node()).AsString();
}

void PrivateData::Set(const std::string& key, std::string_view text) {
  if (text.empty()) {
    encoded_.erase(key);
  } else {
    encoded_[key] = Base64Encode(Quote(text));
  }
}

}  // namespace flux::tf
