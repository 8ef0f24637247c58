#include "internal/crypto/openpgp.h"

#include <rnp/rnp.h>
#include <rnp/rnp_err.h>

#include <mutex>

#include "internal/base/c_handle.h"
#include "internal/base/strings.h"
#include "internal/crypto/key_text.h"

namespace flux::crypto {
namespace {

using Library = CHandle<rnp_ffi_st, rnp_ffi_destroy>;
using Key = CHandle<rnp_key_handle_st, rnp_key_handle_destroy>;
using Input = CHandle<rnp_input_st, rnp_input_destroy>;

Input InputFrom(std::string_view bytes) {
  rnp_input_t input = nullptr;
  rnp_input_from_memory(&input, reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size(),
                        false);
  return Input(input);
}

bool Has(const Key& key, rnp_result_t (*property)(rnp_key_handle_t, bool*)) {
  bool value = false;
  return property(key.get(), &value) == RNP_SUCCESS && value;
}

bool CanSign(const Key& key) {
  bool allowed = false;
  rnp_key_allows_usage(key.get(), "sign", &allowed);
  return allowed && Has(key, rnp_key_have_secret) && Has(key, rnp_key_is_valid);
}

// The newest subkey of `key` that can sign, or else `key` itself if it can, or else null.
Key SigningKeyOf(Key key) {
  size_t count = 0;
  rnp_key_get_subkey_count(key.get(), &count);
  Key newest;
  uint32_t newest_time = 0;
  for (size_t i = 0; i < count; ++i) {
    rnp_key_handle_t handle = nullptr;
    rnp_key_get_subkey_at(key.get(), i, &handle);
    Key subkey(handle);
    uint32_t created = 0;
    rnp_key_get_creation(handle, &created);
    if (!CanSign(subkey) || created < newest_time) continue;
    newest = std::move(subkey);
    newest_time = created;
  }
  if (newest) return newest;
  return CanSign(key) ? std::move(key) : nullptr;
}

Result<Key> ChooseKey(rnp_ffi_t library, std::string_view key_id) {
  const std::string lower_id = ToLower(ReplaceAll(Trim(key_id), " ", ""));
  std::string_view wanted = lower_id;
  ConsumePrefix(wanted, "0x");
  const bool exact = ConsumeSuffix(wanted, "!");  // as in gpg: this key, and not a subkey

  rnp_identifier_iterator_t iterator = nullptr;
  rnp_identifier_iterator_create(library, &iterator, "fingerprint");
  const CHandle<rnp_identifier_iterator_st, rnp_identifier_iterator_destroy> owner(iterator);
  std::vector<std::string> others;
  bool found = false;
  const char* fingerprint = nullptr;
  while (rnp_identifier_iterator_next(iterator, &fingerprint) == RNP_SUCCESS && fingerprint) {
    if (!ToLower(fingerprint).ends_with(wanted)) {
      others.emplace_back(fingerprint);
      continue;
    }
    found = true;
    rnp_key_handle_t handle = nullptr;
    rnp_locate_key(library, "fingerprint", fingerprint, &handle);
    Key key = exact ? Key(handle) : SigningKeyOf(Key(handle));
    if (key && CanSign(key)) return key;
  }
  if (!found) {
    return Fail(ErrorCode::kInvalid, "the OpenPGP key ring has no key {}. It has {}", Quote(key_id),
                Join(others, ", "));
  }
  return Fail(ErrorCode::kInvalid,
              "the OpenPGP key cannot sign: it is expired, revoked or not for signing");
}

// OpenSSL has these only in a shared library, which PrepareOpenSsl() keeps out.
Status CheckCipher(const Key& key) {
  char* name = nullptr;
  if (rnp_key_get_protection_cipher(key.get(), &name) != RNP_SUCCESS) return {};  // not encrypted
  const std::string cipher = name;
  rnp_buffer_destroy(name);
  if (cipher != "CAST5" && cipher != "BLOWFISH" && cipher != "IDEA") return {};
  return Fail(ErrorCode::kInvalid,
              "the OpenPGP key is encrypted with {}, which is obsolete. Import it into GnuPG 2.1 "
              "or later, and export it again",
              cipher);
}

}  // namespace

struct OpenPgpKey::State {
  std::mutex mutex;
  Library library;
  Key key;
};

Result<OpenPgpKey> OpenPgpKey::Parse(const Secret& key_ring, const Secret& passphrase,
                                     std::string_view key_id) {
  const std::string& given = key_ring.Reveal();
  const std::string bytes = given.contains("-----BEGIN PGP") ? CleanKeyText(given + "\n") : given;
  const auto state = std::make_shared<State>();
  rnp_ffi_t library = nullptr;
  rnp_ffi_create(&library, "GPG", "GPG");
  state->library.reset(library);
  if (rnp_import_keys(library, InputFrom(bytes).get(),
                      RNP_LOAD_SAVE_PUBLIC_KEYS | RNP_LOAD_SAVE_SECRET_KEYS,
                      nullptr) != RNP_SUCCESS) {
    return Fail(ErrorCode::kInvalid,
                "the OpenPGP key ring cannot be read. Make one with `gpg --export-secret-keys`");
  }
  size_t secret_keys = 0;
  rnp_get_secret_key_count(library, &secret_keys);
  if (secret_keys == 0) {
    return Fail(ErrorCode::kInvalid,
                "the OpenPGP key ring has no secret key. Make one with `gpg --export-secret-keys`");
  }
  state->key = TRY(ChooseKey(library, key_id));
  TRY(CheckCipher(state->key));
  if (Has(state->key, rnp_key_is_locked) &&
      rnp_key_unlock(state->key.get(), passphrase.Reveal().c_str()) != RNP_SUCCESS) {
    return Fail(ErrorCode::kInvalid, "the OpenPGP key is encrypted, and {}",
                passphrase.empty() ? "no passphrase was given" : "the passphrase is wrong");
  }
  return OpenPgpKey(state);
}

Result<std::string> OpenPgpKey::SignDetached(std::string_view message) const {
  const std::lock_guard lock(state_->mutex);
  const Input input = InputFrom(message);
  rnp_output_t output = nullptr;
  rnp_output_to_memory(&output, 0);
  const CHandle<rnp_output_st, rnp_output_destroy> output_owner(output);
  rnp_op_sign_t signing = nullptr;
  rnp_op_sign_detached_create(&signing, state_->library.get(), input.get(), output);
  const CHandle<rnp_op_sign_st, rnp_op_sign_destroy> signing_owner(signing);
  rnp_op_sign_set_armor(signing, true);
  rnp_op_sign_set_hash(signing, "SHA512");
  rnp_result_t result = rnp_op_sign_add_signature(signing, state_->key.get(), nullptr);
  if (result == RNP_SUCCESS) result = rnp_op_sign_execute(signing);
  uint8_t* bytes = nullptr;
  size_t size = 0;
  if (result == RNP_SUCCESS) result = rnp_output_memory_get_buf(output, &bytes, &size, false);
  if (result != RNP_SUCCESS) {
    return Fail(ErrorCode::kFailed, "OpenPGP signing failed: {}", rnp_result_to_string(result));
  }
  return CleanKeyText({reinterpret_cast<const char*>(bytes), size});
}

}  // namespace flux::crypto
