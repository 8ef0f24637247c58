#include "internal/crypto/openssl_setup.h"

#include <openssl/crypto.h>
#include <openssl/provider.h>

namespace flux::crypto {
namespace {

int ProvideNoAlgorithms(const OSSL_CORE_HANDLE* /*core*/, const OSSL_DISPATCH* /*offered*/,
                        const OSSL_DISPATCH** functions, void** /*context*/) {
  static constexpr OSSL_DISPATCH kEnd{};
  *functions = &kEnd;
  return 1;
}

}  // namespace

void PrepareOpenSsl() {
  // The machine's openssl.cnf is written for another build of OpenSSL. Cleaning up at exit would
  // race with library threads that are still winding down.
  OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG | OPENSSL_INIT_NO_ATEXIT, nullptr);
  // RNP does not start without OpenSSL's obsolete ciphers, which would otherwise be loaded from a
  // shared library of the machine's.
  OSSL_PROVIDER_add_builtin(nullptr, "legacy", ProvideNoAlgorithms);
}

}  // namespace flux::crypto
