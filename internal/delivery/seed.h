#pragma once

#include <memory>

#include "internal/base/file_view.h"
#include "internal/delivery/delivery.h"
#include "internal/manifests/files_spec.h"

namespace flux::delivery {

// git_mode = "seed": the provider commits Flux's files only if the branch has none. From then on
// Git owns them, and the provider neither changes nor removes them.
std::shared_ptr<const Delivery> NewSeedDelivery();

// Whether `tip` has either of the generated files. An empty one does not count, since the flux
// program's guide has users commit empty ones beside their patches.
Result<bool> HasFluxFiles(const FileView& tip, const manifests::FilesSpec& spec);

}  // namespace flux::delivery
