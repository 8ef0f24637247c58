// The files that source-controller hands to kustomize-controller for one commit.
//
// Terms:
//   artifact  the commit without symbolic links, without files outside a sparse checkout, and
//             without files that ignore rules exclude
//   rule      a line of a .sourceignore file or of spec.ignore. One such rule, in any directory,
//             turns source-controller's default rules off
//   mount     a directory that source-controller fills from another repository: a submodule, or an
//             entry of spec.include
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

// The artifact of a GitRepository or an OCIRepository. Mounts are not fetched, so reading inside
// one fails with kUnavailable.
class Artifact final : public FileView {
 public:
  // Maps the path of each included repository to a text that changes whenever its content may have
  // changed.
  using Includes = std::map<std::string, std::string, std::less<>>;

  // `source` is the source object.
  Artifact(source::Revision commit, const document::Node& source, Includes includes = {});

  Result<Kind> Stat(std::string_view path) const override;
  Result<std::string> Read(std::string_view path) const override;
  Result<std::vector<std::string>> List(std::string_view path) const override;

  // Returns "" unless `path` is in a mount. Otherwise returns a text that changes whenever the
  // mount's content may have changed.
  Result<std::string> MountAt(std::string_view path) const;

 private:
  // One line of a file in .gitignore's syntax.
  struct Rule {
    std::vector<std::string> segments;  // from the root; "**" matches any number of segments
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
  bool is_filtered_;  // false for an OCI layer that source-controller copies as it is
  std::string spec_ignore_;
  std::vector<std::string> sparse_directories_;
  mutable std::mutex mutex_;
  // A cache of RulesIn(), keyed by the directory of the nearest .sourceignore.
  mutable std::map<std::string, Rules, std::less<>> rules_;
  mutable std::optional<bool> has_rules_anywhere_;
};

}  // namespace flux::forecast
