#include "internal/base/log.h"

#include <algorithm>
#include <array>
#include <cstdio>

#include "internal/base/duration.h"
#include "internal/base/environment.h"
#include "internal/base/strings.h"

namespace flux {
namespace {

constexpr std::array<std::string_view, 6> kLevelNames{"trace", "debug", "info",
                                                      "warn",  "error", "off"};
// Quoting can make a byte six times as long.
constexpr size_t kMaxMessageBytes = 10'000;

size_t LowestLevelFromEnvironment() {
  std::string name = GetEnv("TF_LOG_PROVIDER");
  if (name.empty()) name = GetEnv("TF_LOG");
  if (name.empty()) name = "off";
  const auto* found = std::ranges::find(kLevelNames, ToLower(name));
  // Terraform takes any other word, such as JSON, to mean trace.
  return found == kLevelNames.end() ? 0 : found - kLevelNames.begin();
}

}  // namespace

bool LogEnabled(LogLevel level) {
  static const size_t kLowest = LowestLevelFromEnvironment();
  return static_cast<size_t>(level) >= kLowest;
}

std::string FormatLogLine(LogLevel level, std::string_view message, WallTime time) {
  return fmt::format("{{\"@level\":\"{}\",\"@message\":{},\"@timestamp\":\"{}\"}}\n",
                     kLevelNames[static_cast<size_t>(level)],
                     Quote(message.substr(0, kMaxMessageBytes)), FormatTimestamp(time, 6));
}

void WriteLog(LogLevel level, std::string_view message) {
  // One call holds the stream's lock, so lines from different threads do not interleave.
  std::fputs(FormatLogLine(level, message, SystemClock().WallNow()).c_str(), stderr);
}

}  // namespace flux
