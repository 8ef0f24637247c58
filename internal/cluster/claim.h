// A claim says which Terraform resource a Flux installation belongs to. It is a few labels on
// Flux's Namespace. Labels are used rather than annotations, because any other tool that manages
// the Namespace already has to ignore its labels.
#pragma once

#include <cstdint>
#include <string>

#include "internal/cluster/objects.h"

namespace flux::cluster {

// Times are in seconds since the epoch, or 0 if unset.
struct Claim {
  std::string owner;  // the resource's owner ID, or empty if the installation is unclaimed
  // A digest of the URL, ref and path that the owner last began to install.
  std::string location_digest;
  // A digest of the gotk-sync.yaml in the owner's state when it last began a move. If the provider
  // is killed, Terraform drops the owner ID from that state, and this digest lets the resource
  // still recognise its Flux.
  std::string moved_from;
  // When the owner made the claim.
  int64_t since = 0;
  // The deadline of a destroy that is under way.
  int64_t uninstalling_until = 0;

  static Claim Of(const Node& live_namespace);
  // Returns the claim as a merge patch of the labels, which removes the labels of unset fields.
  Node Labels() const;

  bool operator==(const Claim&) const = default;
};

int64_t SecondsSinceEpoch();

}  // namespace flux::cluster
