// The prune guard: the comparisons of forecasts that one change must pass.
//
// Taking an object out of Flux's own directory through the configuration is asking for its removal.
// Any other deletion, and any that cannot be ruled out, needs allow_prune.
#pragma once

#include <vector>

#include "internal/base/result.h"
#include "internal/base/warning.h"
#include "internal/checks/loss_review.h"
#include "internal/cluster/installation.h"
#include "internal/forecast/change_forecast.h"
#include "internal/forecast/planned_change.h"

namespace flux::checks {

// One review for each sync in which the change takes effect: the next one, the one after a merge,
// and the one after a redirection. Finish each, and pass its risks to CheckRisks(). `forecast` must
// outlive the reviews. `were_ours` is as in Removals.
// The review of ChangeForecast::unattended_sync, if there is one, comes last.
std::vector<LossReview> StartLossReviews(const forecast::PlannedChange& change,
                                         const cluster::Installation& installation,
                                         const forecast::ChangeForecast& forecast, bool were_ours);

// CheckRisks() for other clusters that may follow the files which the commit changes.
Result<Warnings> CheckUnseenFollowers(const forecast::PlannedChange& change,
                                      const forecast::ChangeForecast& forecast, bool allow_prune);

}  // namespace flux::checks
