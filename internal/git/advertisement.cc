#include "internal/git/advertisement.h"

#include "internal/base/strings.h"
#include "internal/git/address.h"

namespace flux::git {
namespace {

constexpr size_t kMaxRefs = 1'000'000;

void AddCapability(std::string_view text, Advertisement& advertisement) {
  const auto [name, value] = Cut(text, "=").value_or(std::pair(text, std::string_view()));
  advertisement.capabilities.emplace(name, value);
}

Status AddGreetingLine(std::string_view line, Advertisement& advertisement) {
  if (line == "version 2") {
    advertisement.version_2 = true;
  } else if (advertisement.version_2) {
    AddCapability(line, advertisement);
  } else if (const auto first = Cut(line, std::string_view("\0", 1))) {
    for (const auto text : Split(first->second, ' ')) AddCapability(text, advertisement);
    if (!first->first.ends_with(" capabilities^{}")) return AddRef(first->first, advertisement);
  } else if (line != "version 1" && !line.starts_with("shallow ")) {
    return AddRef(line, advertisement);
  }
  return {};
}

}  // namespace

std::string Advertisement::Agreed(std::string_view wanted) const {
  std::string agreed;
  for (const std::string_view name : Split(wanted, ' ')) {
    if (Offers(name)) agreed.append(" ").append(name);
  }
  if (Offers("agent")) agreed.append(" ").append(kAgentCapability);
  return agreed;
}

Status AddRef(std::string_view line, Advertisement& advertisement) {
  const std::vector<std::string_view> fields = Split(line, ' ');
  if (fields.size() < 2 || !IsObjectId(fields[0])) {
    return Fail(ErrorCode::kFailed, "the server listed something other than a SHA-1 ref: {}",
                ServerWords(line));
  }
  if (advertisement.refs.size() >= kMaxRefs) {
    return Fail(ErrorCode::kInvalid, "the repository has more than {} refs", kMaxRefs);
  }
  std::string_view name = fields[1];
  std::string_view commit = fields[0];
  // Version 0 gives the commit of an annotated tag on the line after the tag's own.
  const bool peeled = ConsumeSuffix(name, "^{}");
  for (std::string_view attribute : fields) {
    if (ConsumePrefix(attribute, "peeled:") && IsObjectId(attribute)) commit = attribute;
  }
  std::string& target = advertisement.refs[std::string(name)];
  advertisement.wants.emplace(commit, peeled ? std::string_view(target) : fields[0]);
  target = commit;
  return {};
}

Result<Service> StartService(const Context& context, Transport& transport, std::string_view name) {
  Service service;
  bool in_preamble = false;  // HTTP names the service first, and follows that with a flush
  service.conversation =
      TRY(transport.Begin(context, name, [&](const Packet& packet) -> Result<bool> {
        const bool after_preamble =
            std::exchange(in_preamble, packet.data.starts_with("# service="));
        if (packet.flush) return !after_preamble;
        if (!in_preamble) TRY(AddGreetingLine(packet.line(), service.advertisement));
        return false;
      }));
  const auto format = service.advertisement.capabilities.find("object-format");
  if (format != service.advertisement.capabilities.end() && format->second != "sha1") {
    return Fail(ErrorCode::kFailed, "the repository uses {}, and only SHA-1 is supported",
                ServerWords(format->second));
  }
  return service;
}

}  // namespace flux::git
