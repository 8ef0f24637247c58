#include "internal/base/duration.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <optional>

#include "internal/base/strings.h"

namespace flux {
namespace {

constexpr uint64_t kMicrosecond = 1000;
constexpr uint64_t kMillisecond = 1000 * kMicrosecond;
constexpr uint64_t kSecond = 1000 * kMillisecond;
constexpr uint64_t kMinute = 60 * kSecond;
constexpr uint64_t kHour = 60 * kMinute;
constexpr std::string_view kDigits = "0123456789";

constexpr std::array<std::pair<std::string_view, uint64_t>, 8> kUnits{{
    {"ns", 1},
    {"us", kMicrosecond},
    {"\u00b5s", kMicrosecond},
    {"\u03bcs", kMicrosecond},
    {"ms", kMillisecond},
    {"s", kSecond},
    {"m", kMinute},
    {"h", kHour},
}};

// Removes and returns the first `length` characters, or all of them.
std::string_view Take(std::string_view& text, size_t length) {
  const std::string_view taken = text.substr(0, length);
  text.remove_prefix(taken.size());
  return taken;
}

// The whole nanoseconds in 0.`digits` of `unit`.
uint64_t FractionOf(uint64_t unit, std::string_view digits) {
  uint64_t carry = 0;
  for (size_t i = digits.size(); i-- > 0;) carry = (carry + unit * (digits[i] - '0')) / 10;
  return carry;
}

// Consumes one number with its unit, such as "1.5h".
std::optional<__int128> TakeTerm(std::string_view& text) {
  const std::string_view whole = Take(text, text.find_first_not_of(kDigits));
  const std::string_view fraction =
      ConsumePrefix(text, ".") ? Take(text, text.find_first_not_of(kDigits)) : "";
  const std::string_view name = Take(text, text.find_first_of(".0123456789"));
  const auto* unit = std::ranges::find_if(kUnits, [&](const auto& u) { return u.first == name; });
  const std::optional<int64_t> count = whole.empty() ? 0 : ParseInt(whole);
  if ((whole.empty() && fraction.empty()) || unit == kUnits.end() || !count) return std::nullopt;
  return __int128{*count} * unit->second + FractionOf(unit->second, fraction);
}

// `value` / `unit` in decimal, without trailing zeros. `unit` is a power of ten.
std::string Decimal(uint64_t value, uint64_t unit) {
  std::string fraction = std::to_string(unit + value % unit);
  fraction[0] = '.';
  fraction.erase(fraction.find_last_not_of(".0") + 1);
  return std::to_string(value / unit) + fraction;
}

// Consumes a number of up to `digits` digits, and then `separator`. Nothing if either is missing,
// or if the number is not from `lowest` to `highest`.
std::optional<int> TakeField(std::string_view& text, size_t digits, int lowest, int highest,
                             std::string_view separator = "") {
  const auto number = ParseInt(Take(text, std::min(digits, text.find_first_not_of(kDigits))));
  if (!number || *number < lowest || *number > highest || !ConsumePrefix(text, separator)) {
    return std::nullopt;
  }
  return static_cast<int>(*number);
}

// Consumes "2026-03-01T01:30:00". A leap second counts as the first of the next minute.
std::optional<std::chrono::sys_seconds> TakeDateAndTime(std::string_view& text) {
  const auto year = TakeField(text, 4, 0, 9999, "-");
  const auto month = TakeField(text, 2, 1, 12, "-");
  const auto day = TakeField(text, 2, 1, 31, "T");
  const auto hour = TakeField(text, 2, 0, 23, ":");
  const auto minute = TakeField(text, 2, 0, 59, ":");
  const auto second = TakeField(text, 2, 0, 60);
  if (!year || !month || !day || !hour || !minute || !second) return std::nullopt;
  return std::chrono::sys_days(std::chrono::year(*year) / *month / *day) +
         std::chrono::seconds(*hour * 3600 + *minute * 60 + *second);
}

// Reads "Z", "+02:00", "+0200" or "+02".
std::optional<std::chrono::minutes> ParseUtcOffset(std::string_view text) {
  if (text == "Z") return std::chrono::minutes(0);
  const bool negative = ConsumePrefix(text, "-");
  if ((!negative && !ConsumePrefix(text, "+")) || text.size() < 2) return std::nullopt;
  const auto hours = TakeField(text, 2, 0, 99);
  ConsumePrefix(text, ":");
  const auto minutes = text.size() == 2 ? TakeField(text, 2, 0, 59) : 0;
  if (!hours || !minutes || !text.empty()) return std::nullopt;
  return std::chrono::minutes((negative ? -1 : 1) * (*hours * 60 + *minutes));
}

}  // namespace

Result<Duration> ParseDuration(std::string_view text) {
  std::string_view rest = text;
  const bool negative = ConsumePrefix(rest, "-");
  if (!negative) ConsumePrefix(rest, "+");
  if (rest == "0") return Duration::zero();
  __int128 total = 0;
  do {
    const std::optional<__int128> term = TakeTerm(rest);
    if (!term) {
      return Fail(ErrorCode::kInvalid,
                  "{} is not a duration. Write numbers with the units ms, s, m or h, such as "
                  "\"30s\" or \"1h30m\"",
                  Quote(text));
    }
    total += *term;
    if (total > std::numeric_limits<int64_t>::max()) {
      return Fail(ErrorCode::kInvalid, "the duration {} is longer than 292 years", Quote(text));
    }
  } while (!rest.empty());
  return Duration(static_cast<int64_t>(negative ? -total : total));
}

std::string FormatDuration(Duration duration) {
  const auto bits = static_cast<uint64_t>(duration.count());
  const uint64_t n = duration.count() < 0 ? -bits : bits;
  std::string text = duration.count() < 0 ? "-" : "";
  if (n == 0) return "0s";
  if (n < kMicrosecond) return text + Decimal(n, 1) + "ns";
  if (n < kMillisecond) return text + Decimal(n, kMicrosecond) + "\u00b5s";
  if (n < kSecond) return text + Decimal(n, kMillisecond) + "ms";
  if (n >= kHour) text += fmt::format("{}h", n / kHour);
  if (n >= kMinute) text += fmt::format("{}m", n % kHour / kMinute);
  return text + Decimal(n % kMinute, kSecond) + "s";
}

Result<WallTime> ParseTimestamp(std::string_view text) {
  std::string_view rest = text;
  const auto local = TakeDateAndTime(rest);
  const std::string_view fraction =
      ConsumePrefix(rest, ".") ? Take(rest, rest.find_first_not_of(kDigits)) : "";
  const auto offset = ParseUtcOffset(rest);
  if (!local || !offset) {
    return Fail(ErrorCode::kInvalid, "{} is not an RFC 3339 timestamp", Quote(text));
  }

  // Nanoseconds reach only from 1678 to 2262, and "never" is often written as the year 9999.
  constexpr int64_t kLimit = std::numeric_limits<int64_t>::max() / kSecond - 1;
  const int64_t seconds =
      std::clamp<int64_t>((*local - *offset).time_since_epoch().count(), -kLimit, kLimit);
  return WallTime(std::chrono::floor<WallTime::duration>(std::chrono::seconds(seconds) +
                                                         Duration(FractionOf(kSecond, fraction))));
}

std::string FormatTimestamp(WallTime time, int fraction_digits) {
  const auto whole = std::chrono::floor<std::chrono::seconds>(time);
  const auto midnight = std::chrono::floor<std::chrono::days>(whole);
  const std::chrono::year_month_day date(midnight);
  const std::chrono::hh_mm_ss clock(whole - midnight);
  std::string text =
      fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}", static_cast<int>(date.year()),
                  static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                  clock.hours().count(), clock.minutes().count(), clock.seconds().count());
  if (fraction_digits > 0) {
    text += fmt::format(".{:09}", Duration(time - whole).count()).substr(0, 1 + fraction_digits);
  }
  return text + "Z";
}

}  // namespace flux
