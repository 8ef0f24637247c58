# shellcheck shell=bash

# sign_for_registry GPG_KEY FILE, which makes FILE.sig.
sign_for_registry() {
  local status
  status=$(gpg --status-fd 1 --local-user "$1" --detach-sign --no-armor "$2") ||
    die "cannot sign with the key $1"
  # OpenPGP numbers RSA 1 and DSA 17.
  grep -qE 'SIG_CREATED D (1|17) ' <<<"$status" ||
    die "the Terraform Registry accepts only RSA and DSA keys, and $1 is neither"
}
