// The settings that do nothing once Git owns Flux's files.
#pragma once

#include <set>
#include <string>

#include "provider/common/planning.h"

namespace flux::provider {

// The attributes that only decide the content of Flux's files, if the planned mode leaves those
// files to Git. Otherwise none.
std::set<std::string> ListIneffectiveAttributes(const tf::Change& change);

// Names those of them that the plan changes, or that the configuration sets to another value than
// the files in Git have. Says nothing if Git has no files, or cannot be read.
Status WarnOfIneffectiveSettings(Planning& planning);

}  // namespace flux::provider
