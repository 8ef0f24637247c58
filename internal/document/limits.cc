#include "internal/document/limits.h"

#include <algorithm>

namespace flux::document {

Extent Measure(const Node& node) {
  Extent whole{.values = 1, .bytes = node.text().size()};
  const auto add = [&](const Node& child) {
    const Extent part = Measure(child);
    whole.values += part.values;
    whole.bytes += part.bytes;
    whole.depth = std::max(whole.depth, part.depth);
  };
  for (const Node& item : node.items()) add(item);
  for (const auto& [key, value] : node.members()) {
    whole.bytes += key.size();
    add(value);
  }
  if (node.is_list() || node.is_map()) ++whole.depth;
  return whole;
}

}  // namespace flux::document
