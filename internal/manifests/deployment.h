// Reading and editing a controller's Deployment.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "internal/document/node.h"

namespace flux::manifests {

inline constexpr std::string_view kVersionLabel = "app.kubernetes.io/version";
inline constexpr std::string_view kShardKey = "sharding.fluxcd.io/key";

// The component that a Deployment runs, which for a shard is not its name. Empty for an object
// that is not a Flux controller.
std::string_view ControllerOf(const document::Node& object);

const document::Node& PodSpec(const document::Node& deployment);
document::Node& PodSpec(document::Node& deployment);
// The container named "manager", which every object that ControllerOf() accepts has.
const document::Node& Manager(const document::Node& deployment);
document::Node& Manager(document::Node& deployment);

// The value of each "--flag=value" and "--flag value", in order. A flag with no value gives "true".
std::vector<std::string_view> FlagValues(const document::Node& deployment, std::string_view flag);
// The one that takes effect.
std::optional<std::string_view> FlagValue(const document::Node& deployment, std::string_view flag);
// Changes the flag where it is present, and does not add it.
void ReplaceFlag(document::Node& deployment, std::string_view flag, std::string_view value);
void AppendArgument(document::Node& deployment, std::string argument);

// Puts a map with a "name" in a list, in place of the item of that name if there is one.
void PutNamed(document::Node& list, document::Node item);

}  // namespace flux::manifests
