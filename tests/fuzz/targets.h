// Each target takes any bytes, gives them to a parser, and aborts if a property does not hold.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace flux::fuzz {

void Archive(std::string_view input);
void Document(std::string_view input);
void Durations(std::string_view input);
void GitReply(std::string_view input);
void Keys(std::string_view input);
void Kubeconfig(std::string_view input);
void Kustomization(std::string_view input);
void Msgpack(std::string_view input);
void OciLayer(std::string_view input);
void OciText(std::string_view input);
void Selector(std::string_view input);
void Urls(std::string_view input);

inline void Require(bool holds, const char* property) {
  if (holds) return;
  std::fprintf(stderr, "This does not hold: %s\n", property);
  std::abort();
}

}  // namespace flux::fuzz
