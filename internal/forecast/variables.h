// Substitutes a Kustomization's post-build variables, as kustomize-controller does.
//
// Terms:
//   placeholder  a stand-in for a value that only the cluster can read, such as an encrypted one
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "internal/base/result.h"
#include "internal/document/node.h"

namespace flux::forecast {

// Returns the placeholder for `cause`, the text that the unreadable value depends on. Equal causes
// give equal placeholders, so two forecasts can still be compared.
std::string Placeholder(std::string_view cause);
bool HasPlaceholder(std::string_view text);

struct Variables {
  std::map<std::string, std::string, std::less<>> values;
  // Names the ConfigMaps and Secrets that could not be read, and so may define any variable.
  std::string unread;
  // The optional ConfigMaps and Secrets that do not exist, and so define nothing for now.
  std::vector<std::string> absent;

  // Adds the data of a ConfigMap or Secret. It overrides existing values.
  void AddFrom(const document::Node& config_map_or_secret);
  // Adds a map of plain values. It overrides existing values.
  void Add(const document::Node& map);

  bool operator==(const Variables&) const = default;
};

// Expands ${name}, with the operators of Flux's envsubst, and the escape "$$". A variable with no
// value expands to nothing. Fails with kInvalid for a malformed expression, and never quotes a
// value.
Result<std::string> Substitute(std::string_view text, const Variables& variables);
// Applies Substitute() to the YAML of `object`, and parses the result.
Result<document::Node> SubstituteIn(const document::Node& object, const Variables& variables);

}  // namespace flux::forecast
