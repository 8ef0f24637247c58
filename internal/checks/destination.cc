#include "internal/checks/destination.h"

#include <algorithm>

#include "internal/base/strings.h"
#include "internal/manifests/suggest.h"

namespace flux::checks {
namespace {

using enum FileView::Kind;

// Returns the directory in `parent` that `name` looks like a typo for, or "". A directory with
// Flux's files probably belongs to another cluster, so its name must be a closer match.
Result<std::string> FindSimilarDirectory(const FileView& files, const std::string& parent,
                                         std::string_view name, std::string_view namespace_name) {
  std::vector<std::string> all;
  std::vector<std::string> without_flux;
  for (const std::string& sibling : TRY(files.List(parent))) {
    const std::string path = JoinPath(parent, sibling);
    if (TRY(files.Stat(path)) != kDirectory) continue;
    all.push_back(sibling);
    if (TRY(files.Stat(JoinPath(path, namespace_name))) == kMissing)
      without_flux.push_back(sibling);
  }
  const std::string nearest = manifests::FindSlip(name, all, 1);
  return nearest.empty() ? manifests::FindSlip(name, without_flux, 2) : nearest;
}

// Returns the leading part of `path` that exists in `files` once its typos are corrected, or "" if
// there is no typo.
Result<std::string> FindSimilarPath(const FileView& files, std::string_view path,
                                    std::string_view namespace_name) {
  std::string found;
  bool has_typo = false;
  for (const std::string_view given : Split(path, '/')) {
    std::string name(given);
    if (TRY(files.Stat(JoinPath(found, name))) != kDirectory) {
      name = TRY(FindSimilarDirectory(files, found, given, namespace_name));
      if (name.empty()) break;
      has_typo = true;
    }
    found = JoinPath(found, name);
  }
  return has_typo ? found : "";
}

std::string DidYouMean(std::string_view similar) {
  return similar.empty() ? "" : fmt::format(" Did you mean {}?", Quote(similar));
}

}  // namespace

Warnings CheckNewBranch(std::string_view branch, std::span<const std::string> branches,
                        bool starts_at_default_branch) {
  if (branches.empty()) return {};
  std::string similar = manifests::FindSlip(branch, branches, 2);
  for (const auto& [given, usual] : {std::pair("main", "master"), std::pair("master", "main")}) {
    if (branch == given && std::ranges::count(branches, usual) > 0) similar = usual;
  }
  return {{"The branch will be created",
           fmt::format("The repository has no branch {}, so the apply will create it {}.{}",
                       Quote(branch),
                       starts_at_default_branch ? "from the default branch" : "with no history",
                       DidYouMean(similar))}};
}

Result<Warnings> CheckNewPath(const FileView& files, std::string_view path,
                              std::string_view namespace_name, bool moves) {
  if (path.empty() || TRY(files.Stat(path)) != kMissing) return {};
  const std::string similar = TRY(FindSimilarPath(files, path, namespace_name));
  if (similar.empty() && !moves) return {};
  return Warnings{
      {"The path will be created",
       fmt::format("The branch has no directory {}, so the apply will create it, with only "
                   "Flux's own files in it.{}",
                   Quote(path), DidYouMean(similar))}};
}

}  // namespace flux::checks
