// Starting an operation's reads of the cluster together, so that they cost one round trip.
#pragma once

#include <deque>
#include <tuple>

#include "internal/base/background.h"
#include "internal/base/warning.h"
#include "internal/lifecycle/operation.h"
#include "internal/lifecycle/spec.h"

namespace flux::lifecycle {

// The stages still make their own reads, in their own order, through operation(). A read that was
// started here then takes that request's answer: see kube::ShareReads(). So a read that is missing
// here costs a round trip, and one too many costs a request, but neither changes any result.
class ReadAhead {
 public:
  explicit ReadAhead(const Operation& operation);

  // The same operation, with shared reads. Neither it nor a repository that was opened with it may
  // outlive this object.
  const Operation& operation() const { return operation_; }

  // Calls `read` with an Operation, on a thread of its own, and drops its result and its warnings.
  // What it refers to must outlive this object.
  template <typename Read>
  void Start(Read read) {
    started_.emplace_back(operation_.context, [this, read](const Context& context) {
      WarningLog ignored;
      std::ignore = read(Operation{context, environment_, ignored});
      return Status();
    });
  }

  // Each starts what the stages of that operation read in the usual case.
  void StartForRefresh(const Spec& spec);
  void StartForChange(const Request& request);
  void StartForDestroy(const PriorState& prior, bool is_plan);
  void StartForNamespaceRemoval(const Spec& spec);

 private:
  void StartSecrets(const Spec& spec);
  void StartAccessReview();

  Environment environment_;
  Operation operation_;
  std::deque<Background<void>> started_;
};

}  // namespace flux::lifecycle
