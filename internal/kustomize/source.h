// Text that a build reads, and the Kubernetes objects in it.
#pragma once

#include <string>
#include <string_view>

#include "internal/base/result.h"
#include "internal/kustomize/budget.h"
#include "internal/kustomize/resource.h"

namespace flux::kustomize {

struct Source {
  std::string name;  // of the file, for messages
  std::string text;
  int first_line = 1;

  // The text of a string that is written in the file `name`.
  static Source Inline(std::string_view name, const Node& string);
};

// "file:line", or the file alone for a node that no parser made.
std::string Locate(std::string_view file, const Node& node);

// The first document, as kustomize reads its own settings: by YAML 1.1, with the last of a repeated
// key winning. Null if there is none.
Result<Node> ReadSettings(const Source& source);

// Every object, with the items of a List in place of it. Each has a kind and a name.
Result<Resources> ReadObjects(const Source& source, Budget& budget);
// Fails unless `object` has a kind and a name.
Status CheckObject(const Node& object);

}  // namespace flux::kustomize
