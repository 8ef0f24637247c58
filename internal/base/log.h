// Logging in the form that Terraform reads from a plugin: one JSON object on each line of stderr.
// Users see it with TF_LOG or TF_LOG_PROVIDER; with neither set, nothing is written.
#pragma once

#include <string>
#include <string_view>

#include "internal/base/clock.h"
#include "internal/base/format.h"

namespace flux {

enum class LogLevel { kTrace, kDebug, kInfo, kWarn, kError };

bool LogEnabled(LogLevel level);
// With its newline. A long message is cut, since Terraform splits lines at 64 KiB.
std::string FormatLogLine(LogLevel level, std::string_view message, WallTime time);
// Safe to call from any thread.
void WriteLog(LogLevel level, std::string_view message);

template <typename... Args>
void Log(LogLevel level, fmt::format_string<Args...> format, Args&&... args) {
  if (LogEnabled(level)) WriteLog(level, fmt::vformat(format, fmt::make_format_args(args...)));
}

}  // namespace flux
