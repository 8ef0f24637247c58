// Pushing: see gitprotocol-pack(5).
#pragma once

#include <string>

#include "internal/git/transport.h"

namespace flux::git {

struct RefUpdate {
  std::string ref;
  std::string old_commit;  // empty to create the ref
  std::string new_commit;  // empty to delete the ref
  std::string pack;        // empty for a deletion
};

// The flags give the reason for a kForbidden, which servers state only as text.
struct PushOutcome {
  Status status;
  bool ref_locked = false;     // another push holds the ref's lock, or has just moved the ref
  bool hook_declined = false;  // a hook or a branch protection rule rejected the push
};

// Moves the ref only if it is still at `old_commit`. kConflict if it is already seen to have moved;
// kForbidden for any refusal after that, including a race lost at the last moment. After
// kUnavailable, the push may have landed or not.
PushOutcome SendPush(const Context& context, Transport& transport, const RefUpdate& update);

}  // namespace flux::git
