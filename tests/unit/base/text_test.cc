#include <gmock/gmock.h>

#include "internal/base/duration.h"
#include "internal/base/encoding.h"
#include "internal/base/log.h"
#include "internal/base/strings.h"
#include "internal/base/url.h"
#include "tests/support/result_matchers.h"

namespace flux {
namespace {

using test::Fails;
using test::Must;

TEST(Duration, IsRespelledAsGoSpellsIt) {
  for (const auto& [written, canonical] : std::vector<std::pair<std::string, std::string>>{
           {"0", "0s"},
           {"1m", "1m0s"},
           {"90s", "1m30s"},
           {"1.5h", "1h30m0s"},
           {".5s", "500ms"},
           {"10s", "10s"},
           {"1500us", "1.5ms"},
           {"100ns", "100ns"},
           {"-2h45m", "-2h45m0s"},
           {"1h0.25s", "1h0m0.25s"},
           {"2562047h47m16.854775807s", "2562047h47m16.854775807s"}}) {
    EXPECT_EQ(FormatDuration(Must(ParseDuration(written))), canonical) << written;
  }
}

TEST(Duration, RefusesWhatGoRefuses) {
  for (const char* text : {"", "5", "1d", "m", ".s", "1m ", "1 m", "--1s", "1e3s"}) {
    EXPECT_TRUE(Fails(ParseDuration(text), ErrorCode::kInvalid, "not a duration")) << text;
  }
  EXPECT_TRUE(Fails(ParseDuration("2562048h"), ErrorCode::kInvalid, "292 years"));
}

TEST(Timestamp, HonoursOffsetAndFraction) {
  EXPECT_EQ(FormatTimestamp(Must(ParseTimestamp("2026-03-01T01:30:00.25+02:00")), 6),
            "2026-02-28T23:30:00.250000Z");
  EXPECT_GT(Must(ParseTimestamp("9999-12-31T23:59:59Z")),
            Must(ParseTimestamp("2200-01-01T00:00:00Z")));
  EXPECT_TRUE(Fails(ParseTimestamp("2026-03-01T01:30:00"), ErrorCode::kInvalid, "RFC 3339"));
}

TEST(Timestamp, ReadsEachFormOfOffsetAndChecksEachField) {
  for (const char* text :
       {"2024-02-29T00:00:00Z", "2024-02-28T18:30:00-05:30", "2024-02-29T02:00:00+0200",
        "2024-02-29T02:00:00+02", "2024-02-28T23:59:60Z"}) {
    EXPECT_EQ(Must(ParseTimestamp(text)).time_since_epoch(), std::chrono::seconds(1'709'164'800))
        << text;
  }
  for (const char* text :
       {"", "2024-13-01T00:00:00Z", "2024-01-32T00:00:00Z", "2024-01-01 00:00:00Z",
        "2024-01-01T24:00:00Z", "2024-01-01T00:60:00Z", "2024-01-01T00:00:00Zx",
        "2024-01-01T00:00:00+1", "2024-01-01T00:00:00+01:60"}) {
    EXPECT_FALSE(ParseTimestamp(text)) << text;
  }
  EXPECT_EQ(FormatTimestamp(WallTime(std::chrono::milliseconds(-500)), 1),
            "1969-12-31T23:59:59.5Z");
}

TEST(Url, SplitsIntoPartsAndNeverShowsThePassword) {
  const Url url = Must(ParseUrl("HTTPS://a%40b:p%3Aw@[::1]:8443/org/my repo.git?x=1#top"));
  EXPECT_EQ(url.user, "a@b");
  EXPECT_EQ(url.password.Reveal(), "p:w");
  EXPECT_EQ(url.host, "::1");
  EXPECT_EQ(url.EffectivePort(), 8443);
  EXPECT_EQ(url.ToString(), "https://a%40b@[::1]:8443/org/my%20repo.git?x=1");
  EXPECT_EQ(Must(ParseUrl("ssh://example.com")).EffectivePort(), 22);
}

TEST(Url, RefusalNamesTheFaultWithoutQuotingTheInput) {
  for (const auto& [text, words] : std::vector<std::pair<std::string, std::string>>{
           {"u:hunter2@example.com/x", "scheme"},
           {"https://u:hunter2@/x", "host"},
           {"https://u:hunter2@example.com:99999", "port"},
           {"https://u:hunter2%zz@example.com", "hex"},
           {"https://u:hunter2@example.com/\r\nHost: x", "line break"}}) {
    const Result<Url> url = ParseUrl(text);
    ASSERT_TRUE(Fails(url, ErrorCode::kInvalid, words)) << text;
    EXPECT_FALSE(url.error().message.contains("hunter2"));
  }
}

TEST(Encoding, Base64RoundTripsAndToleratesLineBreaks) {
  for (const std::string bytes : {"", "a", "ab", "abc", "\xff\xfe\xfd\xfc"}) {
    EXPECT_EQ(Must(Base64Decode(Base64Encode(bytes))), bytes);
  }
  EXPECT_EQ(Must(Base64Decode("Zmx1\r\n  eA")), "flux");
  for (const char* text : {"Z", "Zg==Zg==", "Zm-4", "Zm!4"}) {
    EXPECT_TRUE(Fails(Base64Decode(text), ErrorCode::kInvalid, "base64")) << text;
  }
}

TEST(Encoding, Sha256MatchesThePublishedVector) {
  EXPECT_EQ(HexEncode(Sha256("abc")),
            "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

TEST(Strings, SplitKeepsEmptyPiecesAndJoinRestoresThem) {
  EXPECT_THAT(Split(",a,,b", ','), testing::ElementsAre("", "a", "", "b"));
  EXPECT_EQ(Join(Split(",a,,b", ','), ","), ",a,,b");
  EXPECT_EQ(Trim(" \r\n"), "");
  EXPECT_EQ(ReplaceAll("a\r\n\r\n", "\r\n", "\n"), "a\n\n");
  EXPECT_EQ(ParseInt("12x"), std::nullopt);
}

TEST(Log, LineIsOneJsonObjectUnderTerraformsLimit) {
  EXPECT_EQ(FormatLogLine(LogLevel::kWarn, "a \"b\"\n\x01", WallTime()),
            R"({"@level":"warn","@message":"a \"b\"\n\u0001",)"
            R"("@timestamp":"1970-01-01T00:00:00.000000Z"})"
            "\n");
  EXPECT_LT(FormatLogLine(LogLevel::kInfo, std::string(1 << 20, '\1'), WallTime()).size(), 65536U);
}

}  // namespace
}  // namespace flux
