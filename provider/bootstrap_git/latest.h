// What version = "latest" stands for.
#pragma once

#include "provider/bootstrap_git/model.h"

namespace flux::provider {

// Pins `latest`, so that the state can say which release it stood for.
Status ResolveLatest(const bootstrap::Task& task, bootstrap::ComponentsSpec& components);

// For a refresh: notes the newest release, for the plans and the apply that follow. A mirror that
// cannot be reached is a warning.
Status NoteLatest(const bootstrap::Task& task, const tf::Value& state, tf::PrivateData& notes);

}  // namespace flux::provider
