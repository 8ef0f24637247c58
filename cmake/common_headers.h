// The standard headers that nearly every file needs. Sanitizer builds and scripts/lint precompile
// them, which halves their time. The release build does not, so it finds a missing #include.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <expected>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <stop_token>
#include <string>
#include <vector>
