// Which objects a patch or a replacement is for.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "internal/base/result.h"
#include "internal/document/label_selector.h"
#include "internal/kustomize/resource.h"

namespace re2 {
class RE2;
}

namespace flux::kustomize {

// A regular expression, in RE2's syntax, which is also Go's.
class Pattern {
 public:
  // Matches everything.
  Pattern() = default;
  static Result<Pattern> Compile(const std::string& expression);

  // Anywhere in `text`.
  bool Matches(std::string_view text) const;

 private:
  std::shared_ptr<const re2::RE2> compiled_;
};

class Selector {
 public:
  // From a patch's `target`, or a replacement's `select` or `reject`.
  static Result<Selector> Parse(const Node& fields);

  // For a patch: the name and the namespace may each be the original or the current one.
  bool Selects(const Resource& resource) const;

  // What every name that it matches starts with.
  const std::string& name_prefix() const { return name_prefix_; }
  bool has_id() const { return has_id_; }
  bool MatchesId(const ResourceId& id) const;
  bool has_metadata() const { return !labels_.empty() || !annotations_.empty(); }
  bool MatchesMetadata(const Node& object) const;

 private:
  bool MatchesKind(const Gvk& gvk) const;

  Pattern group_, version_, kind_, name_, namespace_;
  std::string name_prefix_;
  bool has_id_ = false;
  document::LabelSelector labels_, annotations_;
};

}  // namespace flux::kustomize
