// A Kustomization's post-build variables.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "internal/base/result.h"
#include "internal/document/node.h"

namespace flux::forecast {

// A value that only the cluster can read, such as an encrypted one, is represented by a
// placeholder. Equal causes give equal placeholders, so two forecasts can still be compared.
std::string Placeholder(std::string_view cause);
bool HasPlaceholder(std::string_view text);

struct Variables {
  std::map<std::string, std::string, std::less<>> values;
  // A ConfigMap or Secret that could not be read, and so may define any other variable.
  std::string unread;
  // The optional ConfigMaps and Secrets that do not exist, and so define nothing for now.
  std::vector<std::string> absent;

  // Lays the `data` of a ConfigMap or a Secret, or a map of plain values, over these.
  void AddFrom(const document::Node& holder);
  void Add(const document::Node& map);

  bool operator==(const Variables&) const = default;
};

// Expands ${name}, with the operators of Flux's envsubst, and "$$". A variable with no value is
// empty. kInvalid for a malformed expression; the error quotes no value.
Result<std::string> Substitute(std::string_view text, const Variables& variables);
// The same for an object's YAML.
Result<document::Node> SubstituteIn(const document::Node& object, const Variables& variables);

}  // namespace flux::forecast
