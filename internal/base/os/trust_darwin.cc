#include <dlfcn.h>

#include <cstdint>
#include <memory>
#include <type_traits>

#include "internal/base/environment.h"
#include "internal/base/os/paths.h"
#include "internal/base/os/trust.h"

namespace flux::os {
namespace {

// The frameworks' headers come only with Apple's SDK, so the functions are declared here and found
// at run time. Every object of theirs is a counted reference.
using Ref = const void*;
using Index = long;

class Frameworks {
 private:
  // A lookup in Security also searches CoreFoundation, which it links.
  void* library_ = dlopen("/System/Library/Frameworks/Security.framework/Security", RTLD_LAZY);
  bool is_whole_ = library_ != nullptr;

  template <typename Symbol>
  Symbol* Find(const char* name) {
    void* symbol = is_whole_ ? dlsym(library_, name) : nullptr;
    is_whole_ = symbol != nullptr;
    return reinterpret_cast<Symbol*>(symbol);
  }

 public:
  bool is_whole() const { return is_whole_; }

#define FLUX_IMPORT(name, ...) std::add_pointer_t<__VA_ARGS__> name = Find<__VA_ARGS__>(#name)
  FLUX_IMPORT(CFRelease, void(Ref));
  FLUX_IMPORT(CFDataCreate, Ref(Ref allocator, const char* bytes, Index size));
  FLUX_IMPORT(CFDataGetBytePtr, const char*(Ref));
  FLUX_IMPORT(CFDataGetLength, Index(Ref));
  FLUX_IMPORT(kCFTypeArrayCallBacks, const char);
  FLUX_IMPORT(CFArrayCreateMutable, Ref(Ref allocator, Index capacity, const void* callbacks));
  FLUX_IMPORT(CFArrayAppendValue, void(Ref array, Ref value));
  FLUX_IMPORT(CFArrayGetCount, Index(Ref));
  FLUX_IMPORT(CFArrayGetValueAtIndex, Ref(Ref, Index));
  FLUX_IMPORT(SecCertificateCreateWithData, Ref(Ref allocator, Ref data));
  FLUX_IMPORT(SecCertificateCopyData, Ref(Ref));
  FLUX_IMPORT(SecPolicyCreateSSL, Ref(unsigned char is_for_server, Ref host_name));
  FLUX_IMPORT(SecTrustCreateWithCertificates, int32_t(Ref certificates, Ref policy, Ref* trust));
  FLUX_IMPORT(SecTrustEvaluateWithError, bool(Ref trust, Ref* error));
  FLUX_IMPORT(SecTrustCopyCertificateChain, Ref(Ref trust));
#undef FLUX_IMPORT
};

}  // namespace

// The bundle has Apple's own roots. Only the Keychain has those that a company has added.
std::string TrustedCertificateBundle() {
  const std::string given = GetEnv("SSL_CERT_FILE");
  return given.empty() ? "/etc/ssl/cert.pem" : given;
}

std::string TrustedCertificateFolders() { return GetEnv("SSL_CERT_DIR"); }

std::vector<std::string> LooseCertificateFolders() { return SplitPathList(GetEnv("SSL_CERT_DIR")); }

CertificateChain FindTrustedChain(const CertificateChain& presented) {
  static const Frameworks kApple;
  if (!kApple.is_whole()) return {};
  const auto own = [](Ref object) {
    return std::unique_ptr<const void, void (*)(Ref)>(object, kApple.CFRelease);
  };

  const auto certificates =
      own(kApple.CFArrayCreateMutable(nullptr, 0, kApple.kCFTypeArrayCallBacks));
  for (const std::string& der : presented) {
    const auto data = own(kApple.CFDataCreate(nullptr, der.data(), std::ssize(der)));
    const auto certificate = own(kApple.SecCertificateCreateWithData(nullptr, data.get()));
    if (!certificate) return {};
    kApple.CFArrayAppendValue(certificates.get(), certificate.get());
  }
  const auto policy = own(kApple.SecPolicyCreateSSL(1, nullptr));
  Ref created = nullptr;
  if (kApple.SecTrustCreateWithCertificates(certificates.get(), policy.get(), &created) != 0)
    return {};
  const auto trust = own(created);
  if (!kApple.SecTrustEvaluateWithError(trust.get(), nullptr)) return {};

  const auto found = own(kApple.SecTrustCopyCertificateChain(trust.get()));
  CertificateChain chain;
  for (Index i = 0; found && i < kApple.CFArrayGetCount(found.get()); ++i) {
    const auto data =
        own(kApple.SecCertificateCopyData(kApple.CFArrayGetValueAtIndex(found.get(), i)));
    chain.emplace_back(kApple.CFDataGetBytePtr(data.get()), kApple.CFDataGetLength(data.get()));
  }
  return chain;
}

}  // namespace flux::os
