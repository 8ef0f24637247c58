#include "internal/forecast/artifact.h"

#include <algorithm>
#include <ranges>
#include <span>

#include "internal/base/glob.h"
#include "internal/base/strings.h"

namespace flux::forecast {
namespace {

// Git's own files are always excluded, unless a later rule includes them again.
constexpr std::string_view kGitRules = ".git/\n.gitattributes\n.gitignore\n.gitmodules\n";
// The default rules apply only to a source that has no rules of its own.
constexpr std::string_view kDefaultRules =
    ".circleci/\n.github/\n.drone.yml\n.flux.yaml\n.gitlab-ci.yml\n.goreleaser.yml\n.sops.yaml\n"
    ".travis.yml\nappveyor.yml\ncloudbuild.yaml\ncodeship-services.yml\ncodeship-steps.yml\n"
    "*.flv\n*.gif\n*.jpeg\n*.jpg\n*.png\n*.tar.gz\n*.wmv\n*.zip\n";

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
        next[n] = MatchesGlob(segment, names[n - 1]);
      }
    }
    matched = std::move(next);
  }
  return matched;
}

}  // namespace

Artifact::Artifact(source::Revision commit, const document::Node& source, Includes includes)
    : commit_(std::move(commit)),
      includes_(std::move(includes)),
      has_submodules_(source["spec"]["recurseSubmodules"].AsBool() && commit_.submodule_at),
      is_filtered_(source["spec"]["layerSelector"]["operation"].AsString() != "copy"),
      spec_ignore_(source["spec"]["ignore"].AsString()) {
  for (const document::Node& directory : source["spec"]["sparseCheckout"].items()) {
    sparse_directories_.push_back(CleanPath(directory.AsString()).value_or(""));
  }
}

void Artifact::AddRules(std::string_view text, std::string_view directory, Rules& rules) {
  for (std::string_view line : Split(text, '\n')) {
    if (Trim(line).empty() || line.starts_with('#')) continue;
    ConsumeSuffix(line, "\r");
    // Spaces at the start of a line are part of the pattern.
    if (!line.ends_with("\\ ")) line = line.substr(0, line.find_last_not_of(' ') + 1);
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

Artifact::Rules Artifact::ParseRules(std::string_view text) {
  Rules rules;
  AddRules(text, "", rules);
  return rules;
}

bool Artifact::Excludes(const Rules& rules, std::string_view path, bool otherwise) {
  const std::vector<std::string_view> names = Split(path, '/');
  for (const Rule& rule : std::views::reverse(rules)) {
    const std::vector<bool> matched = MatchedPrefixes(rule.segments, names);
    const auto end = matched.end() - (rule.directories_only ? 1 : 0);
    if (std::find(matched.begin() + 1, end, true) != end) return rule.excludes;
  }
  return otherwise;
}

bool Artifact::IsCheckedOut(std::string_view path) const {
  const auto contains_path = [&](const std::string& directory) {
    return path.starts_with(directory);
  };
  return sparse_directories_.empty() || std::ranges::any_of(sparse_directories_, contains_path);
}

// source-controller reads .sourceignore files before it drops symbolic links, so one may be a link.
void Artifact::AddRulesOfFileIn(std::string_view directory, Rules& rules) const {
  const std::string path = JoinPath(directory, ".sourceignore");
  if (IsCheckedOut(path)) AddRules(commit_.with_links->Read(path).value_or(""), directory, rules);
}

// Walks the whole commit, so call it only for a file that the default rules would exclude.
Result<bool> Artifact::HasRulesAnywhere() const {
  const std::scoped_lock lock(mutex_);
  if (has_rules_anywhere_) return *has_rules_anywhere_;
  Rules rules = ParseRules(spec_ignore_);
  for (std::vector<std::string> pending{""}; rules.empty() && !pending.empty();) {
    const std::string directory = std::move(pending.back());
    pending.pop_back();
    AddRulesOfFileIn(directory, rules);
    for (const std::string& name : TRY(commit_.files->List(directory))) {
      std::string path = JoinPath(directory, name);
      if (TRY(commit_.files->Stat(path)) == Kind::kDirectory) pending.push_back(std::move(path));
    }
  }
  has_rules_anywhere_ = !rules.empty();
  return !rules.empty();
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
  for (const std::string_view above : std::views::reverse(ancestry)) AddRulesOfFileIn(above, rules);
  AddRules(spec_ignore_, "", rules);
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
  if (kind != Kind::kFile || !is_filtered_) return kind;
  static const Rules kGitFiles = ParseRules(kGitRules);
  static const Rules kDefaults = ParseRules(kDefaultRules);
  if (!IsCheckedOut(path) || Excludes(rules, path, Excludes(kGitFiles, path, false))) {
    return Kind::kMissing;
  }
  const bool is_excluded_by_default =
      rules.empty() && Excludes(kDefaults, path, false) && !TRY(HasRulesAnywhere());
  return is_excluded_by_default ? Kind::kMissing : kind;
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

// Returns the entries of `directory` that are, or contain, an included repository.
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
