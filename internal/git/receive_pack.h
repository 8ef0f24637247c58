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
  // The server took the commits, and then failed to move the ref: another push holds its lock or
  // has just moved it, or the server's storage faltered.
  bool ref_locked = false;
  bool hook_declined = false;          // a hook or a branch protection rule rejected the push
  bool was_sent = false;               // if not, the failure has nothing to do with the commits
  std::string found_at;                // where the ref was, if that caused a kConflict
  Outage outage = Outage::kFaltering;  // what a kUnavailable means
};

// Moves the ref only if it is still at `old_commit`. kConflict if it is already seen to have moved;
// kForbidden for any refusal after that, including a race lost at the last moment. After
// kUnavailable, the push may have landed or not.
PushOutcome SendPush(const Context& context, Transport& transport, const RefUpdate& update);

}  // namespace flux::git
