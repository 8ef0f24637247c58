#include "internal/readiness/wording.h"

#include <algorithm>
#include <vector>

#include "internal/base/format.h"
#include "internal/base/strings.h"

namespace flux::readiness {
namespace {

constexpr size_t kMostListed = 12;

}  // namespace

std::string Count(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string ListNames(std::span<const kube::ObjectRef> refs) {
  std::vector<std::string> names;
  for (const kube::ObjectRef& ref : refs.first(std::min(refs.size(), kMostListed))) {
    names.push_back(fmt::format("{}/{}", ref.ns, ref.name));
  }
  const size_t more = refs.size() - names.size();
  return Join(names, ", ") + (more > 0 ? fmt::format(" and {} more", more) : "");
}

std::string ListLines(std::span<const std::string> lines) {
  const size_t shown = std::min(lines.size(), kMostListed);
  const size_t more = lines.size() - shown;
  return fmt::format("  {}{}", Join(lines.first(shown), "\n  "),
                     more > 0 ? fmt::format("\n  and {} more", more) : "");
}

std::string OneLine(std::string_view text) {
  constexpr size_t kLongest = 800;
  std::string line;
  for (const char c : Trim(text)) {
    const auto byte = static_cast<unsigned char>(c);
    const bool continues_character = (byte & 0xc0U) == 0x80;
    if (line.size() >= kLongest && !continues_character) return line + "...";
    if (byte > ' ' && byte != 0x7f) {
      line += c;
    } else if (!line.ends_with(' ')) {
      line += ' ';
    }
  }
  return line;
}

}  // namespace flux::readiness
