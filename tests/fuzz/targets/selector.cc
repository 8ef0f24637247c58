#include "internal/kustomize/selector.h"
#include "internal/base/strings.h"
#include "internal/kustomize/remote.h"
#include "tests/fuzz/targets.h"

namespace flux::fuzz {
namespace {

using document::LabelSelector;
using document::Node;

void CheckConjunction(std::string_view first, std::string_view second) {
  const Result<LabelSelector> a = LabelSelector::Parse(first);
  const Result<LabelSelector> b = LabelSelector::Parse(second);
  if (!a || !b || a->empty() || b->empty()) return;
  const Result<LabelSelector> both = LabelSelector::Parse(fmt::format("{},{}", first, second));
  Require(both.has_value(), "a comma joins two selectors");
  for (const Node& labels : {Node(), Node::Map({{"app", "web"}, {"tier", "a"}, {"size", "3"}})}) {
    Require(both->Matches(labels) == (a->Matches(labels) && b->Matches(labels)),
            "joined selectors match what each of them matches");
  }
}

}  // namespace

// Two label selectors, one on each line. The whole is also read as a pattern and as a Git base.
void Selector(std::string_view input) {
  if (const auto lines = Cut(input, "\n")) CheckConjunction(lines->first, lines->second);
  if (const auto pattern = kustomize::Pattern::Compile(std::string(input))) {
    const bool is_word = input.find_first_not_of("abcdefghijklmnopqrstuvwxyz-") == input.npos;
    Require(pattern->Matches(input) || !is_word, "a plain word matches itself");
  }
  if (const std::optional<kustomize::GitBase> base = kustomize::ParseGitBase(input)) {
    Require(CleanPath(base->directory) == base->directory, "a base stays in its repository");
  }
}

}  // namespace flux::fuzz
