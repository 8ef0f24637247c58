#include "internal/base/semver.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <compare>
#include <optional>
#include <tuple>
#include <vector>

#include "internal/base/strings.h"

namespace flux {
namespace {

constexpr size_t kMaxRangeBytes = 512;

struct Version {
  std::array<int64_t, 3> numbers{};
  std::string prerelease;
  int stated = 0;  // how many of the numbers are given, and not wildcards
};

struct Term {
  std::string comparison;
  Version bound;
};

// Terms that must all hold.
using Clause = std::vector<Term>;

std::strong_ordering ComparePrereleases(std::string_view a, std::string_view b) {
  if (a.empty() || b.empty()) return a.empty() <=> b.empty();
  const auto ranks = [](std::string_view text) {
    std::vector<std::tuple<bool, int64_t, std::string_view>> parts;
    for (const std::string_view part : Split(text, '.')) {
      const auto number = part.starts_with('-') ? std::nullopt : ParseInt(part);
      parts.emplace_back(!number, number.value_or(0), part);
    }
    return parts;
  };
  return ranks(a) <=> ranks(b);
}

std::strong_ordering Compare(const Version& a, const Version& b) {
  if (a.numbers != b.numbers) return a.numbers <=> b.numbers;
  return ComparePrereleases(a.prerelease, b.prerelease);
}

std::optional<Version> ParseVersion(std::string_view text) {
  static const RE2 kVersion(R"(v?([0-9xX*]+(?:\.[0-9xX*]+){0,2}))"
                            R"((?:-([0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*))?)"
                            R"((?:\+[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*)?)");
  Version version;
  std::string numbers;
  if (!RE2::FullMatch(std::string(text), kVersion, &numbers, &version.prerelease)) {
    return std::nullopt;
  }
  for (const std::string_view part : Split(numbers, '.')) {
    if (part == "x" || part == "X" || part == "*") break;
    const auto number = ParseInt(part);
    if (!number) return std::nullopt;
    version.numbers[version.stated++] = *number;
  }
  return version;
}

// Unlike a bound, a tag has no wildcard, and no number in its prerelease has a leading zero.
std::optional<Version> ParseTag(std::string_view tag) {
  static const RE2 kPrereleaseLeadingZero(R"((?:^|\.)0[0-9]+(?:\.|$))");
  const std::string numbers(tag.substr(0, tag.find_first_of("-+")));
  std::optional<Version> version = ParseVersion(tag);
  if (!version || numbers.find_first_of("xX*") != std::string::npos ||
      RE2::PartialMatch(version->prerelease, kPrereleaseLeadingZero)) {
    return std::nullopt;
  }
  return std::ranges::count(tag, '.') >= 2 ? version : std::nullopt;
}

std::optional<Clause> ParseClause(std::string text) {
  static const RE2 kHyphenRange(R"(([^\s,]+)\s+-\s+([^\s,]+))");
  static const RE2 kTerm(R"(\s*(!=|>=|=>|<=|=<|~>|[=<>~^]|)\s*([^\s,]+)\s*(,?))");
  RE2::GlobalReplace(&text, kHyphenRange, R"(>=\1 <=\2)");
  re2::StringPiece rest(text);
  Clause clause;
  std::string comparison;
  std::string bound;
  std::string comma;
  while (RE2::Consume(&rest, kTerm, &comparison, &bound, &comma)) {
    const auto version = ParseVersion(bound);
    if (!version) return std::nullopt;
    clause.push_back({comparison, *version});
  }
  if (clause.empty() || !rest.empty() || !comma.empty()) return std::nullopt;
  return clause;
}

bool Holds(const Term& term, const Version& version) {
  const auto& [comparison, bound] = term;
  const auto order = Compare(version, bound);
  const auto shares = [&](int count) {
    return std::equal(bound.numbers.begin(), bound.numbers.begin() + count,
                      version.numbers.begin());
  };
  // A partial bound such as 1.2 stands for every version that starts that way.
  const bool within = bound.stated == 3 ? order == 0 : shares(bound.stated);
  if (comparison == "!=") return !within;
  if (comparison == "<") return order < 0;
  if (comparison == ">") return order > 0 && (!within || bound.stated == 0);
  if (comparison == "<=" || comparison == "=<") return order < 0 || within;
  if (order < 0) return false;
  if (comparison == ">=" || comparison == "=>") return true;
  if (comparison.starts_with('~')) {
    const bool any = bound.stated == 3 && bound.numbers == Version().numbers;
    return any || shares(std::min(bound.stated, 2));
  }
  if (comparison == "^") {
    const int significant = bound.numbers[0] > 0 ? 1 : bound.numbers[1] > 0 ? 2 : 3;
    return shares(std::min(bound.stated, significant));
  }
  return within;
}

// A clause admits prereleases only if it names one.
bool Admits(const Clause& clause, const Version& version) {
  const auto names_prerelease = [](const Term& term) { return !term.bound.prerelease.empty(); };
  return (version.prerelease.empty() || std::ranges::any_of(clause, names_prerelease)) &&
         std::ranges::all_of(clause, [&](const Term& term) { return Holds(term, version); });
}

}  // namespace

Result<std::string_view> HighestVersionInRange(std::span<const std::string_view> tags,
                                               std::string_view range) {
  if (range.size() > kMaxRangeBytes) {
    return Fail(ErrorCode::kInvalid, "the version range is longer than {} bytes", kMaxRangeBytes);
  }
  std::vector<Clause> clauses;
  const std::string alternatives = ReplaceAll(ReplaceAll(range, "\n", " "), "||", "\n");
  for (const std::string_view text : Split(alternatives, '\n')) {
    auto clause = ParseClause(std::string(text));
    if (!clause) return Fail(ErrorCode::kInvalid, "{} is not a semver range", Quote(range));
    clauses.push_back(*std::move(clause));
  }
  std::string_view best_tag;
  Version best;
  for (const std::string_view tag : tags) {
    const auto version = ParseTag(tag);
    if (!version || (!best_tag.empty() && Compare(*version, best) < 0)) continue;
    if (std::ranges::none_of(clauses, [&](const Clause& c) { return Admits(c, *version); }))
      continue;
    best_tag = tag;
    best = *version;
  }
  if (best_tag.empty())
    return Fail(ErrorCode::kNotFound, "no tag matches the semver range {}", Quote(range));
  return best_tag;
}

}  // namespace flux
