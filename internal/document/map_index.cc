#include "internal/document/map_index.h"

#include <algorithm>
#include <utility>

namespace flux::document {
namespace {

// Up to this size, scanning is quicker than hashing.
constexpr size_t kSmallMap = 24;

std::vector<Node::Member>& MembersOf(Node& map) {
  if (!map.is_map()) map = Node::Map();
  return map.members();
}

}  // namespace

MapIndex::MapIndex(Node& map) : members_(MembersOf(map)) {}

MapIndex::~MapIndex() {
  if (erased_.empty()) return;
  size_t kept = 0;
  for (size_t i = 0; i < members_.size(); ++i) {
    if (i < erased_.size() && erased_[i]) continue;
    if (kept != i) members_[kept] = std::move(members_[i]);
    ++kept;
  }
  members_.resize(kept);
}

size_t MapIndex::Position(const std::string& key) {
  if (members_.size() <= kSmallMap) {
    return std::ranges::find(members_, key, &Node::Member::key) - members_.begin();
  }
  for (; indexed_ < members_.size(); ++indexed_) {
    positions_.emplace(members_[indexed_].key, indexed_);
  }
  const auto found = positions_.find(key);
  return found != positions_.end() ? found->second : members_.size();
}

Node* MapIndex::Find(const std::string& key) {
  const size_t position = Position(key);
  if (position == members_.size()) return nullptr;
  return position < erased_.size() && erased_[position] ? nullptr : &members_[position].value;
}

Node& MapIndex::Ensure(const std::string& key) {
  const size_t position = Position(key);
  if (position == members_.size()) members_.push_back({key, Node()});
  if (position < erased_.size()) erased_[position] = false;
  return members_[position].value;
}

void MapIndex::Erase(const std::string& key) {
  const size_t position = Position(key);
  if (position == members_.size()) return;
  erased_.resize(members_.size());
  erased_[position] = true;
  members_[position].value = Node();
}

}  // namespace flux::document
