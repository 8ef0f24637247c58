#include "internal/document/label_selector.h"

#include <re2/re2.h>

#include <algorithm>

#include "internal/base/strings.h"

namespace flux::document {
namespace {

bool IsLabelValue(std::string_view text) {
  static const RE2 kValue("([A-Za-z0-9]([-\\w.]{0,61}[A-Za-z0-9])?)?");
  return RE2::FullMatch(text, kValue);
}

bool IsLabelKey(std::string_view text) {
  static const RE2 kDomain("[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*");
  const auto parts = Cut(text, "/");
  if (parts && (parts->first.size() > 253 || !RE2::FullMatch(parts->first, kDomain))) return false;
  const std::string_view name = parts ? parts->second : text;
  return !name.empty() && IsLabelValue(name);
}

}  // namespace

Result<LabelSelector::Term> LabelSelector::ParseTerm(std::string_view text) {
  static const RE2 kPresence(R"((!?)\s*([^\s!=<>()]+))");
  static const RE2 kComparison(R"(([^\s!=<>()]+)\s*(==|!=|=|<|>)(.*))");
  static const RE2 kMembership(R"((\S+)\s+(in|notin)\s*\((.*)\))");
  Term term;
  std::string values;
  bool valid = RE2::FullMatch(text, kPresence, &term.relation, &term.key) ||
               RE2::FullMatch(text, kComparison, &term.key, &term.relation, &values) ||
               RE2::FullMatch(text, kMembership, &term.key, &term.relation, &values);
  for (const std::string_view value : Split(values, ',')) {
    valid = valid && IsLabelValue(term.values.emplace_back(Trim(value)));
  }
  if (term.relation == "<" || term.relation == ">") valid = valid && ParseInt(term.values[0]);
  if (valid && IsLabelKey(term.key)) return term;
  return Fail(ErrorCode::kInvalid, "{} is not a valid requirement in a label selector",
              Quote(text));
}

Result<LabelSelector> LabelSelector::Parse(std::string_view text) {
  LabelSelector selector;
  if (Trim(text).empty()) return selector;
  bool in_set = false;
  for (size_t start = 0, at = 0; at <= text.size(); ++at) {
    if (at == text.size() || (text[at] == ',' && !in_set)) {
      selector.terms_.push_back(TRY(ParseTerm(Trim(text.substr(start, at - start)))));
      start = at + 1;
    } else if (text[at] == '(' || text[at] == ')') {
      in_set = text[at] == '(';
    }
  }
  return selector;
}

bool LabelSelector::Term::Matches(const Node* value) const {
  const bool negated = relation == "!" || relation == "!=" || relation == "notin";
  if (value == nullptr) return negated;
  if (relation.empty() || relation == "!") return !negated;
  if (relation == "<" || relation == ">") {
    const auto number = ParseInt(value->text());
    return number &&
           (relation == "<" ? number < ParseInt(values[0]) : number > ParseInt(values[0]));
  }
  return (std::ranges::find(values, value->text()) != values.end()) != negated;
}

bool LabelSelector::Matches(const Node& labels) const {
  return std::ranges::all_of(terms_,
                             [&](const Term& term) { return term.Matches(labels.Find(term.key)); });
}

}  // namespace flux::document
