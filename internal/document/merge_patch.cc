#include "internal/document/merge_patch.h"

#include "internal/document/map_index.h"

namespace flux::document {

void ApplyMergePatch(Node& target, const Node& patch) {
  if (!patch.is_map()) {
    target = patch;
    return;
  }
  MapIndex index(target);
  for (const auto& [key, value] : patch.members()) {
    if (value.is_null()) {
      index.Erase(key);
    } else {
      ApplyMergePatch(index.Ensure(key), value);
    }
  }
}

}  // namespace flux::document
