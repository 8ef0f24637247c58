// The plan of a create or an update: the stages of converge.h up to the check, and then the
// warnings.
#pragma once

#include <optional>
#include <string>

#include "internal/lifecycle/operation.h"
#include "internal/lifecycle/spec.h"

namespace flux::lifecycle {

// Only reads. If the request may precede a destroy, a refusal is a warning, and there is then no
// outcome.
Result<std::optional<Outcome>> Plan(const Operation& operation, Request request);

// What Plan() would have come to when the provider's branch was at `commit`, with no checks and no
// warnings. Gives nothing if Flux's directory would not build. kNotFound if the commit is gone.
Result<std::optional<Outcome>> OutcomeAt(const Operation& operation, const Request& request,
                                         const std::string& commit);

}  // namespace flux::lifecycle
