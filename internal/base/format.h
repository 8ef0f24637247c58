// String formatting: fmt::format, through fmt's lightest header.
#pragma once

#include <fmt/core.h>  // IWYU pragma: export
