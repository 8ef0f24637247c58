#include "internal/checks/followed_ref.h"

#include "internal/base/file_view.h"

namespace flux::checks {
namespace {

using document::Node;

std::string DescribeConsequence(forecast::RefAgreement agreement) {
  if (agreement == forecast::RefAgreement::kAbsent) {
    return "holds no Flux files that build. Flux will not manage itself";
  }
  return agreement == forecast::RefAgreement::kDifferent
             ? "holds different Flux files. Flux will apply those"
             : "holds different Flux files, whose GitRepository follows something else again. Flux "
               "will apply those, and so switch away from this ref,";
}

}  // namespace

Status CheckSparseCheckout(const Node& source, const source::Followed& followed) {
  if (!followed.revision) return {};
  for (const Node& entry : source["spec"]["sparseCheckout"].items()) {
    const std::string directory = TRY(CleanPath(entry.AsString()));
    if (TRY(followed.revision->files->Stat(directory)) != FileView::Kind::kMissing) continue;
    return Refuse("Flux cannot fetch the repository",
                  fmt::format("sparseCheckout lists \"{}\", which {} does not hold. Commit a file "
                              "there first, or take it off the list.",
                              directory, followed.description));
  }
  return {};
}

Warnings WarnOfOtherFluxFiles(const forecast::DesiredState& desired, const std::string& directory,
                              const std::string& branch) {
  if (desired.agreement == forecast::RefAgreement::kSame) return {};
  return {{"Flux follows a ref with other Flux files",
           fmt::format("{} is kept on branch \"{}\", but Flux follows {}, which {} until that "
                       "branch is merged into it.",
                       directory, branch, desired.followed.description,
                       DescribeConsequence(desired.agreement))}};
}

}  // namespace flux::checks
