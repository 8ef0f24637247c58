#include "internal/checks/committed_secrets.h"

#include <re2/re2.h>

#include <algorithm>
#include <map>

#include "internal/base/encoding.h"
#include "internal/base/strings.h"
#include "internal/document/yaml.h"
#include "internal/kube/object.h"

namespace flux::checks {
namespace {

using document::Node;

// Shorter credentials are not searched for, since they may be ordinary words of a manifest.
constexpr size_t kMinCredentialLength = 8;

// Whether `value` is empty, encrypted, or a variable or template in place of a secret.
bool IsPlaceholderOrEncrypted(std::string_view value) {
  return Trim(value).empty() || value.contains("ENC[") || value.contains("${") ||
         value.contains("$(") || value.contains("{{") || value.starts_with('$') ||
         value.starts_with('<') || value.starts_with("%s");
}

class Scanner {
 public:
  Scanner(std::string_view already_in_git, std::span<const Secret> credentials)
      : already_in_git_(already_in_git), credentials_(credentials) {}

  void ScanText(const std::string& where, const std::string& text) {
    // Each pattern captures the part that identifies the secret. For a PEM key that is its last
    // long line, since the first lines of two keys are often the same.
    static const RE2 kPrivateKey(
        R"(-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?s:.*?)([A-Za-z0-9+/=]{20,})(?:\s|\\[nr])+(?:[A-Za-z0-9+/=]{0,19}(?:\s|\\[nr])+)*-----END)");
    static const RE2 kAgeKey(R"((AGE-SECRET-KEY-1[A-Z0-9]{20,}))");
    static const RE2 kUrlPassword(R"([a-z]://[^/\s:@'"]*:([^/\s@'"]+)@)");
    static const RE2 kUrlToken(R"(https?://((?:gh[pousr]_|github_pat_|glpat-)[^/\s:@]+)[:@])");
    for (const auto& [pattern, what] :
         {std::pair(&kPrivateKey, "a private key"), std::pair(&kAgeKey, "a private key"),
          std::pair(&kUrlPassword, "a URL with a password"),
          std::pair(&kUrlToken, "a URL with a token")}) {
      re2::StringPiece rest(text);
      for (std::string found; RE2::FindAndConsume(&rest, *pattern, &found);) {
        if (!IsPlaceholderOrEncrypted(found) && !already_in_git_.contains(found))
          Report(where, what);
      }
    }
    for (const Secret& credential : credentials_) {
      const std::string value(Trim(credential.Reveal()));
      if (value.size() < kMinCredentialLength || already_in_git_.contains(value)) continue;
      // Match the credential only as a whole value, not as a YAML key or part of a longer name.
      if (RE2::PartialMatch(
              text, fmt::format(R"((?:^|[^\w./-]){}(?:$|[^\w./:-]|:\S))", RE2::QuoteMeta(value)))) {
        Report(where, "one of the provider's credentials");
      }
    }
  }

  void ScanObject(const Node& object) {
    static const RE2 kSecretKey(
        R"((?i)passw|passphrase|token$|secret$|(secret|private|access|api|age)[-_.]?key$|^identity$|credentials|dockerc)");
    for (const Node& item : object["items"].items()) ScanObject(item);
    if (!kube::IsKind(object, "", "Secret")) return;
    for (const char* field : {"data", "stringData"}) {
      for (const auto& [key, written] : object[field].members()) {
        const std::string value = std::string_view(field) == "data"
                                      ? Base64Decode(written.text()).value_or(written.text())
                                      : written.text();
        if (IsPlaceholderOrEncrypted(value) || IsInGit(written.text()) || IsInGit(value)) continue;
        const std::string where =
            fmt::format("Key {} of {}", Quote(key), kube::ObjectRef::Of(object).ToString());
        ScanText(where, value);
        if (RE2::PartialMatch(key, kSecretKey)) {
          Report(where, "an unencrypted password or key");
        }
      }
    }
  }

  std::vector<std::string> findings() const {
    std::vector<std::string> lines;
    for (const auto& [where, what] : findings_)
      lines.push_back(fmt::format("{} holds {}", where, what));
    return lines;
  }

 private:
  // Compares line by line, since YAML indents the lines of a block scalar.
  bool IsInGit(std::string_view value) const {
    return std::ranges::all_of(Split(value, '\n'), [&](std::string_view line) {
      return already_in_git_.contains(Trim(line));
    });
  }

  void Report(std::string_view where, std::string_view what) { findings_.emplace(where, what); }

  std::string_view already_in_git_;
  std::span<const Secret> credentials_;
  // The first finding for each text or Secret key.
  std::map<std::string, std::string> findings_;
};

}  // namespace

Status CheckNoSecretIsCommitted(const PendingCommit& commit, std::span<const Secret> credentials) {
  Scanner scanner(commit.already_in_git, credentials);
  for (const auto& [where, text] : commit.texts) {
    scanner.ScanText(where, text);
    for (const Node& object : document::ParseYaml(text, where).value_or(std::vector<Node>())) {
      scanner.ScanObject(object);
    }
  }
  for (const Node& object : commit.objects) scanner.ScanObject(object);
  if (scanner.findings().empty()) return {};
  return Refuse(
      "A secret would be committed",
      fmt::format(
          "The commit has these unencrypted secrets, and Git's history would keep them:{}\n\nKeep "
          "each in a Secret that is created outside Git, or encrypt it with SOPS.",
          Bullets(scanner.findings())));
}

}  // namespace flux::checks
