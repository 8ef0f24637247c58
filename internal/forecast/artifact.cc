#include "internal/forecast/artifact.h"

#include <fnmatch.h>

#include <algorithm>
#include <span>

#include "internal/base/strings.h"

namespace flux::forecast {
namespace {

// Of source-controller's default exclusions, those that could hold YAML. They apply only to a
// repository that has no rules of its own.
constexpr std::string_view kDefaultRules =
    ".circleci/\n.github/\n.drone.yml\n.flux.yaml\n.gitlab-ci.yml\n.goreleaser.yml\n.sops.yaml\n"
    ".travis.yml\nappveyor.yml\ncloudbuild.yaml\ncodeship-services.yml\ncodeship-steps.yml\n";

// Entry N says whether `pattern` matches exactly the first N of `names`.
std::vector<bool> MatchedPrefixes(std::span<const std::string> pattern,
                                  std::span<const std::string_view> names) {
  std::vector<bool> matched(names.size() + 1);
  matched[0] = true;
  for (const std::string& segment : pattern) {
    std::vector<bool> next(matched.size());
    for (size_t n = 0; n < matched.size(); ++n) {
      if (segment == "**") {
        next[n] = matched[n] || (n > 0 && next[n - 1]);
      } else if (n > 0 && matched[n - 1]) {
        next[n] = fnmatch(segment.c_str(), std::string(names[n - 1]).c_str(), 0) == 0;
      }
    }
    matched = std::move(next);
  }
  return matched;
}

}  // namespace

bool IsWithin(std::string_view path, std::string_view directory) {
  return directory.empty() ||
         (ConsumePrefix(path, directory) && (path.empty() || path.starts_with('/')));
}

Artifact::Artifact(Checkout commit, const document::Node& source, Includes includes)
    : commit_(std::move(commit)),
      includes_(std::move(includes)),
      has_submodules_(source["spec"]["recurseSubmodules"].AsBool() && commit_.submodule_at),
      spec_ignore_(source["spec"]["ignore"].AsString()) {
  for (const document::Node& directory : source["spec"]["sparseCheckout"].items()) {
    sparse_directories_.push_back(CleanPath(directory.AsString()).value_or(""));
  }
}

void Artifact::AddRules(std::string_view text, std::string_view directory, Rules& rules) {
  for (const std::string_view raw : Split(text, '\n')) {
    std::string_view line = Trim(raw);
    if (line.empty() || line.starts_with('#')) continue;
    Rule rule{.excludes = !ConsumePrefix(line, "!")};
    rule.directories_only = ConsumeSuffix(line, "/");
    const std::string pattern =
        fmt::format("{}/{}/{}", directory, line.contains('/') ? "" : "**", line);
    for (const std::string_view segment : Split(pattern, '/')) {
      if (!segment.empty()) rule.segments.emplace_back(segment);
    }
    rules.push_back(std::move(rule));
  }
}

const Artifact::Rules& Artifact::RulesIn(std::string_view directory) const {
  while (!directory.empty() &&
         commit_.with_links->Stat(JoinPath(directory, ".sourceignore")) != Kind::kFile) {
    directory = ParentPath(directory);
  }
  const std::scoped_lock lock(mutex_);
  const auto [entry, is_new] = rules_.try_emplace(std::string(directory));
  Rules& rules = entry->second;
  if (!is_new) return rules;
  std::vector<std::string_view> ancestry{directory};
  while (!ancestry.back().empty()) ancestry.push_back(ParentPath(ancestry.back()));
  // The rules are read before the links are left out.
  for (size_t i = ancestry.size(); i-- > 0;) {
    AddRules(commit_.with_links->Read(JoinPath(ancestry[i], ".sourceignore")).value_or(""),
             ancestry[i], rules);
  }
  AddRules(spec_ignore_, "", rules);
  if (rules.empty()) AddRules(kDefaultRules, "", rules);
  return rules;
}

Result<FileView::Kind> Artifact::StatUnder(const Rules& rules, std::string_view path) const {
  if (!TRY(MountAt(path)).empty()) {
    return Fail(ErrorCode::kUnavailable,
                "{} comes from a submodule or an included repository, which is not read",
                Quote(path));
  }
  if (!IncludesIn(path).empty()) return Kind::kDirectory;
  const Kind kind = TRY(commit_.files->Stat(path));
  // Only files are filtered, since a later rule can bring one back from an excluded directory.
  if (kind != Kind::kFile) return kind;
  const auto holds_path = [&](const std::string& directory) { return path.starts_with(directory); };
  if (!sparse_directories_.empty() && std::ranges::none_of(sparse_directories_, holds_path)) {
    return Kind::kMissing;
  }
  const std::vector<std::string_view> names = Split(path, '/');
  bool excluded = false;
  for (const Rule& rule : rules) {
    const std::vector<bool> matched = MatchedPrefixes(rule.segments, names);
    const auto end = matched.end() - (rule.directories_only ? 1 : 0);
    if (std::find(matched.begin() + 1, end, true) != end) excluded = rule.excludes;
  }
  return excluded ? Kind::kMissing : kind;
}

Result<FileView::Kind> Artifact::Stat(std::string_view path) const {
  return StatUnder(RulesIn(ParentPath(path)), path);
}

Result<std::string> Artifact::Read(std::string_view path) const {
  if (TRY(Stat(path)) == Kind::kMissing) {
    return Fail(ErrorCode::kNotFound, "there is no file {}", Quote(path));
  }
  return commit_.files->Read(path);
}

Result<std::vector<std::string>> Artifact::List(std::string_view path) const {
  const Rules& rules = RulesIn(path);
  TRY(StatUnder(rules, path));
  std::vector<std::string> names = IncludesIn(path);
  if (names.empty() || commit_.files->Stat(path) == Kind::kDirectory) {
    for (std::string& name : TRY(commit_.files->List(path))) names.push_back(std::move(name));
  }
  std::ranges::sort(names);
  names.erase(std::ranges::unique(names).begin(), names.end());
  std::erase_if(names, [&](const std::string& name) {
    const Result<Kind> kind = StatUnder(rules, JoinPath(path, name));
    return kind && *kind == Kind::kMissing;
  });
  return names;
}

Result<std::string> Artifact::MountAt(std::string_view path) const {
  std::string mount = has_submodules_ ? TRY(commit_.submodule_at(path)) : "";
  for (const auto& [directory, identity] : includes_) {
    if (IsWithin(path, directory)) mount += identity;
  }
  if (mount.empty()) return mount;
  // The rules filter a mount's files too.
  for (const Rule& rule : RulesIn(path)) {
    mount +=
        fmt::format("\n{} {} {}", rule.excludes, Join(rule.segments, "/"), rule.directories_only);
  }
  return mount + Join(sparse_directories_, "\n");
}

// The names in `directory` that lead to an included repository.
std::vector<std::string> Artifact::IncludesIn(std::string_view directory) const {
  std::vector<std::string> names;
  for (const auto& [path, identity] : includes_) {
    if (path == directory || !IsWithin(path, directory)) continue;
    const std::string below = path.substr(directory.empty() ? 0 : directory.size() + 1);
    names.push_back(below.substr(0, below.find('/')));
  }
  return names;
}

}  // namespace flux::forecast
