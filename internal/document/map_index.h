#pragma once

#include <cstddef>
#include <string>
#include <unordered_map>
#include <vector>

#include "internal/document/node.h"

namespace flux::document {

// Finds, adds and removes many keys of one map in constant time each, where Node's own methods
// would take time in proportion to its size. The map's keys must change only through the index
// while that lives.
class MapIndex {
 public:
  // A node that is not a map becomes one.
  explicit MapIndex(Node& map);
  MapIndex(const MapIndex&) = delete;
  MapIndex& operator=(const MapIndex&) = delete;
  // Removes the erased keys from the map.
  ~MapIndex();

  Node* Find(const std::string& key);
  // As Node::Ensure.
  Node& Ensure(const std::string& key);
  void Erase(const std::string& key);

 private:
  // The size of the map if there is no such key.
  size_t Position(const std::string& key);

  std::vector<Node::Member>& members_;
  std::unordered_map<std::string, size_t> positions_;  // filled only for a large map
  size_t indexed_ = 0;
  std::vector<bool> erased_;  // may be shorter than the map
};

}  // namespace flux::document
