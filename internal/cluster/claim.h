// A claim says which Terraform resource a Flux installation belongs to. It is a few labels on
// Flux's Namespace. They are not annotations, because whoever else manages that Namespace already
// has to ignore its labels.
#pragma once

#include <cstdint>
#include <string>

#include "internal/cluster/objects.h"

namespace flux::cluster {

// Times are in seconds since the epoch, and 0 where there is none.
struct Claim {
  std::string owner;  // empty if nobody has claimed the installation
  // A digest of the URL, ref and path that the owner last set out to install.
  std::string place;
  // A digest of the gotk-sync.yaml in the owner's state when it last began a move. If the provider
  // dies, Terraform drops the owner ID from that state, which must still know its Flux.
  std::string moved_from;
  // When the owner took it.
  int64_t since = 0;
  // The deadline of a destroy that is under way.
  int64_t uninstalling_until = 0;

  static Claim Of(const Node& live_namespace);
  // As a merge patch of the labels.
  Node Labels() const;

  bool operator==(const Claim&) const = default;
};

int64_t SecondsSinceEpoch();

}  // namespace flux::cluster
