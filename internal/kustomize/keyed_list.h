// A list whose elements are told apart by some of their fields, during a strategic merge.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "internal/kustomize/value.h"

namespace flux::kustomize {

// The values of an element's merge keys, with "" for a key that it lacks.
using Identity = std::vector<std::string>;

// Points into other nodes, which must not move while it lives.
//
// Well-formed lists merge as one would expect. These rules also decide what kustomize makes of
// elements that repeat an identity, or lack a key such as a port's protocol.
class KeyedList {
 public:
  // An empty list if `list` is null.
  KeyedList(std::span<const std::string> keys, Node* list);

  const std::vector<Node*>& elements() const { return elements_; }

  // The first element that has the identity's values.
  Node* Find(const Identity& identity) const;
  // Puts `element` in the place of each that agrees with the identity, or at the end if none does.
  // A null `element` removes them. Empty elements go too.
  void Put(const Identity& identity, Node* element);
  // Adds an element of the original list that the patch has not removed.
  void Keep(Node* element);

 private:
  bool Agrees(const Node& element, const Identity& identity) const;

  std::span<const std::string> keys_;
  std::vector<Node*> elements_;
};

// The identities in `patch` and then in `list`, either of which may be null. Drops from `keys`
// those that no element has.
std::vector<Identity> CollectIdentities(const Node* patch, const Node* list,
                                        std::vector<std::string>& keys);

}  // namespace flux::kustomize
