// The render stage: from the spec to the commit, and to the objects that Flux will then have.
#pragma once

#include <memory>

#include "internal/forecast/desired_state.h"
#include "internal/forecast/planned_change.h"
#include "internal/lifecycle/operation.h"
#include "internal/lifecycle/read.h"
#include "internal/lifecycle/spec.h"
#include "internal/manifests/files_spec.h"
#include "internal/source/repository.h"
#include "internal/source/revision.h"
#include "internal/source/root_source.h"

namespace flux::lifecycle {

// A planned change, with the means to ask its root source about later revisions.
struct RenderedChange : forecast::PlannedChange {
  std::shared_ptr<const source::RootSource> root_source;
};

// A change is large, and the later stages share it without altering it.
using SharedChange = std::shared_ptr<const RenderedChange>;

// For `is_new_cluster`, see PlannedChange.
Result<SharedChange> Render(const Operation& operation, const Request& request,
                            const Reading& reading, bool is_new_cluster = false);

// For a Flux that is not self-managed: what the configuration builds. This reads no source.
Result<forecast::DesiredState> BuildConfiguredState(const Operation& operation,
                                                    const manifests::FilesSpec& spec);

struct DesiredStateAndSource {
  forecast::DesiredState state;
  std::shared_ptr<const source::RootSource> root_source;
};

// `our_branch` is what the provider's branch holds, or will hold. Warns if Flux follows a ref that
// has other Flux files.
Result<DesiredStateAndSource> FindDesiredState(const Operation& operation,
                                               const source::Repository& repository,
                                               const manifests::FilesSpec& spec,
                                               const source::Revision& our_branch);

}  // namespace flux::lifecycle
