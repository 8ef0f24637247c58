#include "internal/delivery/delivery.h"

namespace flux::delivery {

std::string Commit::Message(const source::GitSettings& settings) const {
  std::string message = subject;
  if (!description.empty()) message += "\n";
  for (const std::string& line : description) message += "\n- " + line;
  if (!settings.message_appendix.empty()) message += "\n\n" + settings.message_appendix;
  return message;
}

}  // namespace flux::delivery
