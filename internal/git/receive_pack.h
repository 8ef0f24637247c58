// Pushing: see gitprotocol-pack(5).
#pragma once

#include <string>

#include "internal/git/transport.h"

namespace flux::git {

struct RefUpdate {
  std::string ref;
  std::string old_commit;  // empty to create the ref
  std::string new_commit;
  std::string pack;
};

// Moves the ref only if it is still at `old_commit`. kConflict if it is already seen to have moved;
// kForbidden for any refusal after that, including a race lost at the last moment. After
// kUnavailable, the push may have landed or not.
Status SendPush(const Context& context, Transport& transport, const RefUpdate& update);

}  // namespace flux::git
