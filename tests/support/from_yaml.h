#pragma once

#include "internal/document/yaml.h"
#include "tests/support/result_matchers.h"

namespace flux::test {

// The first document of `text`, which must be valid YAML.
inline document::Node FromYaml(std::string_view text) {
  return Must(document::ParseYaml(text, "test")).at(0);
}

}  // namespace flux::test
