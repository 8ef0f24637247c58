#include "internal/document/node.h"

#include <algorithm>
#include <utility>

#include "internal/base/strings.h"

namespace flux::document {
namespace {

const Node& Null() {
  static const Node kNull;
  return kNull;
}

std::vector<const Node::Member*> SortedByKey(const std::vector<Node::Member>& members) {
  std::vector<const Node::Member*> sorted;
  sorted.reserve(members.size());
  for (const Node::Member& member : members) sorted.push_back(&member);
  std::ranges::sort(sorted, {}, &Node::Member::key);
  return sorted;
}

}  // namespace

Node Node::Scalar(Type type, std::string text) {
  Node node(std::move(text));
  node.type_ = type;
  return node;
}

Node Node::List(std::vector<Node> items) {
  Node node;
  node.type_ = Type::kList;
  node.items_ = std::move(items);
  return node;
}

Node Node::Map(std::vector<Member> members) {
  Node node;
  node.type_ = Type::kMap;
  node.members_ = std::move(members);
  return node;
}

const std::string& Node::AsString() const { return is_string() ? text_ : Null().text_; }

int64_t Node::AsInt(int64_t fallback) const {
  return type_ == Type::kInt ? ParseInt(text_).value_or(fallback) : fallback;
}

const Node& Node::operator[](std::string_view key) const {
  const Node* found = Find(key);
  return found != nullptr ? *found : Null();
}

const Node* Node::Find(std::string_view key) const {
  const auto found = std::ranges::find(members_, key, &Member::key);
  return found != members_.end() ? &found->value : nullptr;
}

Node* Node::Find(std::string_view key) { return const_cast<Node*>(std::as_const(*this).Find(key)); }

Node& Node::Ensure(std::string_view key) {
  if (!is_map()) *this = Map();
  if (Node* found = Find(key)) return *found;
  members_.push_back({std::string(key), Node()});
  return members_.back().value;
}

Node& Node::Ensure(std::initializer_list<std::string_view> keys) {
  Node* node = this;
  for (const std::string_view key : keys) node = &node->Ensure(key);
  return *node;
}

bool Node::Erase(std::string_view key) {
  return std::erase_if(members_, [&](const Member& member) { return member.key == key; }) > 0;
}

void Node::Append(Node item) {
  if (!is_list()) *this = List();
  items_.push_back(std::move(item));
}

bool Node::operator==(const Node& other) const {
  if (type_ != other.type_ || members_.size() != other.members_.size()) return false;
  if (is_null()) return true;
  return text_ == other.text_ && items_ == other.items_ &&
         std::ranges::equal(SortedByKey(members_), SortedByKey(other.members_),
                            [](const Member* a, const Member* b) {
                              return a->key == b->key && a->value == b->value;
                            });
}

}  // namespace flux::document
