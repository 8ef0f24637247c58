// What a server says about itself and its refs.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "internal/git/remote.h"
#include "internal/git/transport.h"

namespace flux::git {

inline constexpr std::string_view kAgentCapability = "agent=terraform-provider-flux";

// A service's greeting. Version 2 of the protocol lists no refs in it.
struct Advertisement {
  bool version_2 = false;
  std::map<std::string, std::string, std::less<>> capabilities;
  Refs refs;
  // Each ref's commit, to the object to ask for: itself, or the annotated tag that points at it.
  std::map<std::string, std::string, std::less<>> wants;

  bool Offers(std::string_view capability) const { return capabilities.contains(capability); }
  // Those of `wanted`, which has spaces between its names, that the server offers, and our agent's
  // name. Each has a space before it.
  std::string Agreed(std::string_view wanted) const;
};

struct Service {
  std::unique_ptr<Conversation> conversation;
  Advertisement advertisement;
};

Result<Service> StartService(const Context& context, Transport& transport, std::string_view name);

// Adds a line of the form "ID NAME", which version 2 may follow with attributes.
Status AddRef(std::string_view line, Advertisement& advertisement);

}  // namespace flux::git
