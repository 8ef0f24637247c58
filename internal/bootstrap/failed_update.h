// Knowing a commit as that of the resource's own failed update.
//
// Terraform records nothing of such an update, so its commit would look like someone else's edit,
// which a pause protects. A label on Flux's Namespace therefore has a digest of the files that it
// left.
#pragma once

#include "internal/bootstrap/installation.h"
#include "internal/bootstrap/spec.h"

namespace flux::bootstrap {

Status NoteFailedUpdate(const Task& task, const FileView& pushed, const Spec& spec);
// Does nothing unless `installation` has the label.
Status ForgetFailedUpdate(const Task& task, const Installation& installation);

// Whether Flux's generated files and kustomization.yaml are still as a failed update left them.
Result<bool> HoldsFailedUpdate(const FileView& tip, const Spec& spec,
                               const Installation& installation);

}  // namespace flux::bootstrap
