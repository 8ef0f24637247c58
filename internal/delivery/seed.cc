#include "internal/delivery/seed.h"

#include "internal/base/format.h"
#include "internal/base/strings.h"
#include "internal/delivery/push.h"

namespace flux::delivery {
namespace {

class SeedDelivery final : public PushDelivery {
 public:
  bool leaves_files_to_git() const override { return true; }

  Result<forecast::PlannedCommit> PlanCommit(const CommitRequest& request,
                                             WarningLog& warnings) const override {
    const FileView& tip = *request.base.tip.files;
    // A kustomization.yaml can build a whole Flux from files that are elsewhere.
    const bool builds_flux = request.former.build && !request.former.move.changes_path();
    if (builds_flux || TRY(HasFluxFiles(tip, request.spec)))
      return forecast::PlannedCommit{.base = request.base, .after = request.base.tip};

    // The seed overwrites nothing, and removes nothing from a former path.
    manifests::FilesSpec spec = request.spec;
    const manifests::FilePaths paths = TRY(manifests::PathsOf(spec));
    if (TRY(ReadIfPresent(tip, paths.kustomization))) spec.keep_kustomization = true;
    for (const auto& [name, content] : request.spec.additional_files) {
      if (TRY(ReadIfPresent(tip, JoinPath(paths.directory, name))))
        spec.additional_files.erase(name);
    }
    const forecast::FormerFiles none;
    return PlanOwnCommit({request.context, request.inputs, request.repository, request.base, spec,
                          /*recorded=*/nullptr, /*located=*/nullptr, none},
                         warnings);
  }

  std::string Describe(std::string_view files, std::string_view branch) const override {
    return fmt::format("Commit {} to branch {}, unless it already has Flux's files", files, branch);
  }
};

}  // namespace

std::shared_ptr<const Delivery> NewSeedDelivery() { return std::make_shared<SeedDelivery>(); }

Result<bool> HasFluxFiles(const FileView& tip, const manifests::FilesSpec& spec) {
  const manifests::FilePaths paths = TRY(manifests::PathsOf(spec));
  for (const std::string& path : {paths.components, paths.sync}) {
    const std::string content = TRY(ReadIfPresent(tip, path)).value_or("");
    if (!Trim(WithoutBom(content)).empty()) return true;
  }
  return false;
}

}  // namespace flux::delivery
