#include <windows.h>
// This needs windows.h first.
#include <wincrypt.h>

#include <span>

#include "internal/base/c_handle.h"
#include "internal/base/environment.h"
#include "internal/base/os/paths.h"
#include "internal/base/os/trust.h"

namespace flux::os {
namespace {

using Chain = CHandle<const CERT_CHAIN_CONTEXT, CertFreeCertificateChain>;

void CloseStore(HCERTSTORE store) { CertCloseStore(store, 0); }

// Windows fetches a public root the first time that a chain needs it, so its store cannot simply be
// listed.
Chain BuildChain(const CertificateChain& presented) {
  const CHandle<void, CloseStore> store(CertOpenStore(CERT_STORE_PROV_MEMORY, 0, 0, 0, nullptr));
  PCCERT_CONTEXT server = nullptr;
  for (const std::string& der : presented) {
    CertAddEncodedCertificateToStore(store.get(), X509_ASN_ENCODING,
                                     reinterpret_cast<const BYTE*>(der.data()),
                                     static_cast<DWORD>(der.size()), CERT_STORE_ADD_ALWAYS,
                                     &der == presented.data() ? &server : nullptr);
  }
  if (server == nullptr) return nullptr;
  const CHandle<const CERT_CONTEXT, CertFreeCertificateContext> server_owner(server);

  char* usage = const_cast<char*>(szOID_PKIX_KP_SERVER_AUTH);
  CERT_CHAIN_PARA wanted{.cbSize = sizeof(CERT_CHAIN_PARA),
                         .RequestedUsage = {.dwType = USAGE_MATCH_TYPE_AND, .Usage = {1, &usage}}};
  PCCERT_CHAIN_CONTEXT chain = nullptr;
  CertGetCertificateChain(nullptr, server, nullptr, store.get(), &wanted, 0, nullptr, &chain);
  return Chain(chain);
}

bool IsTrusted(const CERT_CHAIN_CONTEXT& chain) {
  CERT_CHAIN_POLICY_PARA policy{.cbSize = sizeof(CERT_CHAIN_POLICY_PARA)};
  CERT_CHAIN_POLICY_STATUS verdict{.cbSize = sizeof(CERT_CHAIN_POLICY_STATUS)};
  return chain.TrustStatus.dwErrorStatus == CERT_TRUST_NO_ERROR &&
         CertVerifyCertificateChainPolicy(CERT_CHAIN_POLICY_SSL, &chain, &policy, &verdict) &&
         verdict.dwError == 0;
}

}  // namespace

std::string TrustedCertificateBundle() { return GetEnv("SSL_CERT_FILE"); }

std::string TrustedCertificateFolders() { return GetEnv("SSL_CERT_DIR"); }

std::vector<std::string> LooseCertificateFolders() { return SplitPathList(GetEnv("SSL_CERT_DIR")); }

CertificateChain FindTrustedChain(const CertificateChain& presented) {
  const Chain built = BuildChain(presented);
  if (!built || !IsTrusted(*built)) return {};
  const CERT_SIMPLE_CHAIN& path = *built->rgpChain[0];
  CertificateChain chain;
  for (const CERT_CHAIN_ELEMENT* element : std::span(path.rgpElement, path.cElement)) {
    const CERT_CONTEXT& certificate = *element->pCertContext;
    chain.emplace_back(reinterpret_cast<const char*>(certificate.pbCertEncoded),
                       certificate.cbCertEncoded);
  }
  return chain;
}

}  // namespace flux::os
