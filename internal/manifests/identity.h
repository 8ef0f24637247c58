// What an object is, and what it is called.
#pragma once

#include <string>
#include <string_view>

#include "internal/document/node.h"

namespace flux::manifests {

const std::string& KindOf(const document::Node& object);
const std::string& NameOf(const document::Node& object);
// The halves of the apiVersion. A core kind's group is "".
std::string_view GroupOf(const document::Node& object);
std::string_view VersionOf(const document::Node& object);
// "Kind namespace/name".
std::string Describe(const document::Node& object);
bool IsCrd(const document::Node& object);

}  // namespace flux::manifests
