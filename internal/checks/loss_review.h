// Finding which of the objects that a change could delete really would be, and what else would be
// deleted with them.
//
// The forecasts give candidates. Whether a candidate is deleted depends on its live labels, and a
// deleted Kustomization adds its inventory to the candidates. So a review goes in rounds: it names
// objects, and the caller reads them. Once enough losses are confirmed to refuse the change, the
// rest are taken as real without being read.
#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "internal/base/result.h"
#include "internal/checks/pruning.h"
#include "internal/cluster/objects.h"

namespace flux::checks {

// What the configuration takes out of Flux's directory.
struct Removals {
  cluster::ObjectRefs dropped;   // the provider deletes these
  cluster::ObjectRefs delisted;  // the root Kustomization prunes these
  kube::ObjectRef root;
  // If the resource never had these objects, only Flux's own parts may be deleted without
  // allow_prune.
  bool were_ours = true;
};

class LossReview {
 public:
  // `kustomizations` are the live ones, and must outlive the review.
  LossReview(const cluster::LiveObjects& kustomizations, Risks candidates, Removals removals);

  bool is_done() const { return pending_.empty(); }
  // The objects whose metadata the next round needs. There may be none.
  std::vector<kube::ObjectRef> ObjectsToRead() const;
  // Runs a round. `live` has those of ObjectsToRead() that exist, and is absent if the user may not
  // read them, so that every candidate counts.
  //
  // Returns the removals that the configuration asked for. Asking to remove a Namespace or a CRD is
  // not asking to remove what is in it, so pass the contents of each to AddContents().
  std::vector<kube::ObjectRef> Confirm(const std::optional<cluster::LiveObjects>& live);
  // `contents` is an error if the user may not list them.
  void AddContents(const kube::ObjectRef& removed,
                   const Result<std::vector<document::Node>>& contents);

  // The confirmed losses, and what could not be found out.
  Risks risks() const;

 private:
  struct Candidate {
    Loss loss;
    bool is_removal = false;
  };

  size_t RoundSize() const;
  bool NeedsReading(const Loss& loss) const;

  const cluster::LiveObjects& kustomizations_;
  Removals removals_;
  std::deque<Candidate> pending_;
  cluster::ObjectRefs seen_;
  std::vector<Loss> lost_contents_;
  Risks confirmed_;
};

}  // namespace flux::checks
