// The standard headers that nearly every file needs. The build precompiles them and includes them
// in each file. scripts/lint runs clang-tidy without them, and so finds a missing #include.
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
