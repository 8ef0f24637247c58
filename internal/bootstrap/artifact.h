#pragma once

#include <string>
#include <vector>

#include "internal/base/file_view.h"
#include "internal/document/node.h"
#include "internal/git/remote.h"

namespace flux::bootstrap {

// A commit as source-controller hands it to kustomize-controller: without what a sparse checkout
// leaves out, or what .sourceignore files, spec.ignore or the default rules exclude. It has no
// symbolic links either.
class Artifact final : public FileView {
 public:
  // `commit` must outlive this. `source` is the GitRepository.
  Artifact(const git::Snapshot& commit, const document::Node& source);

  Result<Kind> Stat(std::string_view path) const override;
  Result<std::string> Read(std::string_view path) const override;
  Result<std::vector<std::string>> List(std::string_view path) const override;

 private:
  // One line of a file in .gitignore's syntax.
  struct Rule {
    std::vector<std::string> segments;  // from the root; "**" stands for any number
    bool directories_only = false;
    bool excludes = true;
  };
  using Rules = std::vector<Rule>;

  static void AddRules(std::string_view text, std::string_view directory, Rules& rules);
  Rules RulesIn(std::string_view directory) const;
  Result<Kind> StatUnder(const Rules& rules, std::string_view path) const;

  const FileView& files_;
  const FileView& checkout_;  // ignore rules are read before the links are left out
  std::string spec_ignore_;
  std::vector<std::string> sparse_directories_;
};

}  // namespace flux::bootstrap
