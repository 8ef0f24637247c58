#include "internal/kustomize/keyed_list.h"

#include <algorithm>
#include <set>

namespace flux::kustomize {
namespace {

bool IsBlank(const Identity& identity) {
  return std::ranges::all_of(identity, &std::string::empty);
}

// Whether two identities share a value, and differ only where one of them has none.
bool Overlap(const Identity& a, const Identity& b) {
  bool shared = false;
  for (size_t i = 0; i < a.size(); ++i) {
    const bool same = a[i] == b[i];
    if (!same && !a[i].empty() && !b[i].empty()) return false;
    shared = shared || same;
  }
  return shared;
}

}  // namespace

KeyedList::KeyedList(std::span<const std::string> keys, Node* list) : keys_(keys) {
  if (list == nullptr) return;
  for (Node& item : list->items()) elements_.push_back(&item);
}

Node* KeyedList::Find(const Identity& identity) const {
  const bool blank = IsBlank(identity);
  const auto found = std::ranges::find_if(elements_, [&](const Node* element) {
    for (size_t i = 0; i < keys_.size(); ++i) {
      if (identity[i].empty() && !blank) continue;
      const Node* value = element->Find(keys_[i]);
      if (value == nullptr || value->text() != identity[i]) return false;
    }
    return true;
  });
  return found != elements_.end() ? *found : nullptr;
}

// Here a key must be present, and "" stands for any value.
bool KeyedList::Agrees(const Node& element, const Identity& identity) const {
  for (size_t i = 0; i < identity.size(); ++i) {
    const Node* value = element.Find(keys_[i]);
    if (value == nullptr || (!identity[i].empty() && value->text() != identity[i])) return false;
  }
  return true;
}

void KeyedList::Put(const Identity& identity, Node* element) {
  bool found = false;
  for (Node*& old : elements_) {
    if (old->is_null() || (old->is_map() && IsEmpty(*old))) {
      old = nullptr;
    } else if (Agrees(*old, identity)) {
      old = element;
      found = true;
    }
  }
  std::erase(elements_, nullptr);
  if (!found && element != nullptr && !element->is_null()) elements_.push_back(element);
}

void KeyedList::Keep(Node* element) {
  Identity identity;
  for (const std::string& key : keys_) {
    if (const Node* value = element->Find(key)) identity.push_back(value->text());
  }
  if (identity.size() < keys_.size()) elements_.push_back(element);
  if (keys_.size() > 1 || identity.empty()) Put(identity, nullptr);
  Put(identity, element);
}

std::vector<Identity> CollectIdentities(const Node* patch, const Node* list,
                                        std::vector<std::string>& keys) {
  std::vector<Identity> identities;
  std::set<Identity> seen;
  for (const Node* source : {patch, list}) {
    if (source == nullptr) continue;
    for (const Node& element : source->items()) {
      Identity identity;
      for (const std::string& key : keys) identity.push_back(TextOf(element[key]));
      if (seen.insert(identity).second) identities.push_back(std::move(identity));
    }
  }
  if (keys.size() == 1 || std::ranges::all_of(identities, IsBlank)) return identities;

  for (Identity& identity : identities) {
    const Identity before = identity;
    for (Identity& other : identities) {
      if (!Overlap(before, other)) continue;
      for (size_t i = 0; i < keys.size(); ++i) {
        if (other[i].empty()) other[i] = before[i];
      }
      identity = other;
    }
  }
  for (size_t i = keys.size(); i-- > 0;) {
    if (!std::ranges::all_of(identities, [&](const Identity& one) { return one[i].empty(); }))
      continue;
    const auto at = static_cast<std::ptrdiff_t>(i);
    keys.erase(keys.begin() + at);
    for (Identity& identity : identities) identity.erase(identity.begin() + at);
  }
  return identities;
}

}  // namespace flux::kustomize
