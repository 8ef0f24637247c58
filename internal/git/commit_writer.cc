#include "internal/git/commit_writer.h"

#include "internal/base/strings.h"

namespace flux::git {
namespace {

Result<std::string> HeaderField(std::string_view what, std::string_view text) {
  text = Trim(text);
  if (HasControlCharacter(text) || text.contains('<') || text.contains('>')) {
    return Fail(ErrorCode::kInvalid, "the author's {} {} has <, > or a control character", what,
                Quote(text));
  }
  return std::string(text);
}

}  // namespace

Result<CommitWriter> CommitWriter::Create(const Committer& committer) {
  CommitWriter writer;
  writer.name_ = TRY(HeaderField("name", committer.name));
  writer.email_ = TRY(HeaderField("email address", committer.email));
  const bool openpgp = !committer.openpgp_key_ring.empty();
  const bool ssh = !committer.ssh_signing_key.empty();
  if (openpgp && ssh) {
    return Fail(ErrorCode::kInvalid, "give an OpenPGP key or an SSH signing key, but not both");
  }
  if (!openpgp && !(committer.openpgp_key_id.empty() && committer.openpgp_passphrase.empty())) {
    return Fail(ErrorCode::kInvalid,
                "an OpenPGP key id or passphrase was given with no key, so commits would not be "
                "signed");
  }
  if (!ssh && !committer.ssh_signing_passphrase.empty()) {
    return Fail(ErrorCode::kInvalid,
                "an SSH signing passphrase was given with no key, so commits would not be signed");
  }
  if (openpgp) {
    writer.openpgp_key_ = TRY(crypto::OpenPgpKey::Parse(
        committer.openpgp_key_ring, committer.openpgp_passphrase, committer.openpgp_key_id));
  }
  if (ssh) {
    writer.ssh_key_ = TRY(While(
        "reading the SSH signing key",
        crypto::PrivateKey::Parse(committer.ssh_signing_key, committer.ssh_signing_passphrase)));
  }
  return writer;
}

Result<Object> CommitWriter::Write(const CommitLinks& links, std::string_view message,
                                   WallTime time) const {
  if (name_.empty()) return Fail(ErrorCode::kInvalid, "the author's name is empty");
  if (message.contains('\0'))
    return Fail(ErrorCode::kInvalid, "the commit message contains a NUL byte");
  std::string headers = fmt::format("tree {}\n", links.tree);
  for (const std::string& parent : links.parents) headers += fmt::format("parent {}\n", parent);
  headers += fmt::format("author {0} <{1}> {2} +0000\ncommitter {0} <{1}> {2} +0000\n", name_,
                         email_, std::chrono::system_clock::to_time_t(time));
  const std::string body = fmt::format("\n{}\n", ReplaceAll(Trim(message), "\r\n", "\n"));
  if (openpgp_key_ || ssh_key_) {
    const std::string signature = TRY(openpgp_key_ ? openpgp_key_->SignDetached(headers + body)
                                                   : ssh_key_->SignDetached(headers + body, "git"));
    headers += fmt::format("gpgsig {}\n", ReplaceAll(Trim(signature), "\n", "\n "));
  }
  return Object{ObjectType::kCommit, headers + body};
}

}  // namespace flux::git
