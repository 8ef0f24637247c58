#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "internal/base/result.h"
#include "internal/document/node.h"

namespace flux::document {

// A Kubernetes label selector, such as "app=web,tier notin (a,b),!legacy". An empty one
// matches everything.
class LabelSelector {
 public:
  static Result<LabelSelector> Parse(std::string_view text);

  bool empty() const { return terms_.empty(); }
  bool Matches(const Node& labels) const;

 private:
  struct Term {
    std::string key;
    std::string relation;  // as written: "" if the key need only exist, "!" if it must not
    std::vector<std::string> values;

    bool Matches(const Node* value) const;
  };
  static Result<Term> ParseTerm(std::string_view text);

  std::vector<Term> terms_;
};

}  // namespace flux::document
