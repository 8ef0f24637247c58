// Getting a checked change into Git, with the writes to the cluster that must come first.
#pragma once

#include <string>
#include <string_view>

#include "internal/bootstrap/delta.h"
#include "internal/bootstrap/preflight.h"

namespace flux::bootstrap {

inline constexpr std::string_view kNothingChanged = "Nothing was changed.";
inline constexpr std::string_view kStillHeld =
    "Flux's root Kustomization stays suspended until the move is finished. Apply again to finish "
    "it, or revert the change and apply.";

// IsMove(), or the commit takes Flux's files elsewhere, even if the root's path covers both places.
bool MovesFlux(const CheckedChange& change);

// Whether PushSafely() writes to the cluster before it pushes.
bool WritesBeforePush(const Request& request, const CheckedChange& change, const Delta& delta);

// Flux may fetch the commit at any moment, so the hand-over of fields and any hold come first.
// After a lost race, the change is worked out and checked again. Returns whether that changed the
// goal. `consequence` is what the operation has left behind if the push is refused.
Result<bool> PushSafely(const Task& task, const Request& request, CheckedChange& change,
                        Delta& delta, std::string_view consequence);

Status HoldRoot(const Task& task, CheckedChange& change);

// The override that this apply commits or, if it commits the default, the one that it takes away.
// Otherwise "".
std::string ChangingOverride(const Request& request, const Proposal& proposal);
// Whether PushSafely() notes that override as unfinished. A new install has nowhere to note it yet.
bool NotesOverrideFirst(const Request& request, const CheckedChange& change);

}  // namespace flux::bootstrap
