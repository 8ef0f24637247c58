#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "internal/base/file_view.h"
#include "internal/document/node.h"
#include "internal/source/revision.h"

namespace flux::forecast {

// A commit as source-controller hands it to kustomize-controller: without what a sparse checkout
// leaves out, or what .sourceignore files, spec.ignore or the default rules exclude. It has no
// symbolic links either. One rule of its own, in any directory, turns the default rules off.
//
// A mount is a directory that source-controller fills from another repository: a submodule, or an
// entry of spec.include. Its files are not read, so a look inside one fails with kUnavailable.
class Artifact final : public FileView {
 public:
  // By the path of an included repository, a text that changes when its content may have.
  using Includes = std::map<std::string, std::string, std::less<>>;

  // `source` is the GitRepository.
  Artifact(source::Revision commit, const document::Node& source, Includes includes = {});

  Result<Kind> Stat(std::string_view path) const override;
  Result<std::string> Read(std::string_view path) const override;
  Result<std::vector<std::string>> List(std::string_view path) const override;

  // A text that changes when the content of the mount at or above `path` may have, or else "".
  Result<std::string> MountAt(std::string_view path) const;

 private:
  // One line of a file in .gitignore's syntax.
  struct Rule {
    std::vector<std::string> segments;  // from the root; "**" stands for any number
    bool directories_only = false;
    bool excludes = true;
  };
  using Rules = std::vector<Rule>;

  static void AddRules(std::string_view text, std::string_view directory, Rules& rules);
  static Rules ParseRules(std::string_view text);
  // Whether the last of `rules` that matches a file excludes it, or `otherwise` if none matches.
  static bool Excludes(const Rules& rules, std::string_view path, bool otherwise);
  bool IsCheckedOut(std::string_view path) const;
  void AddRulesOfFileIn(std::string_view directory, Rules& rules) const;
  Result<bool> HasRulesAnywhere() const;
  const Rules& RulesIn(std::string_view directory) const;
  Result<Kind> StatUnder(const Rules& rules, std::string_view path) const;
  std::vector<std::string> IncludesIn(std::string_view directory) const;

  source::Revision commit_;
  Includes includes_;
  bool has_submodules_;
  std::string spec_ignore_;
  std::vector<std::string> sparse_directories_;
  mutable std::mutex mutex_;
  mutable std::map<std::string, Rules, std::less<>>
      rules_;  // by the nearest .sourceignore's directory
  mutable std::optional<bool> has_rules_anywhere_;
};

// Whether the clean `path` is `directory`, or lies below it.
bool IsWithin(std::string_view path, std::string_view directory);

}  // namespace flux::forecast
