#include "internal/crypto/key_text.h"

#include "internal/base/strings.h"

namespace flux::crypto {

std::string CleanKeyText(std::string_view text) {
  // A heredoc puts its indentation before the BOM of a file that it includes.
  const std::string_view content = Trim(WithoutBom(Trim(text)));
  if (content.empty()) return "";
  std::vector<std::string_view> lines;
  for (const std::string_view piece : Split(content, '\n')) {
    // A carriage return that is left after trimming ends a line by itself.
    for (const std::string_view line : Split(Trim(piece), '\r')) {
      lines.push_back(Trim(WithoutBom(line)));
    }
  }
  const std::string_view tail(content.end(), text.end());
  if (tail.contains('\n') || tail.contains('\r')) lines.emplace_back();
  return Join(lines, "\n");
}

}  // namespace flux::crypto
