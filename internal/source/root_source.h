// The root source: what the root Kustomization builds from. A patch can make it differ from the
// branch that the provider delivers Flux's files to.
//
// To add a kind of source, implement RootSource, and add the kind to the table in root_source.cc.
#pragma once

#include <memory>
#include <string>

#include "internal/base/context.h"
#include "internal/base/warning.h"
#include "internal/document/node.h"
#include "internal/source/reader.h"
#include "internal/source/revision.h"

namespace flux::source {

class RootSource {
 public:
  virtual ~RootSource() = default;

  // What the source follows, as it was read when the source was opened.
  virtual const Followed& followed() const = 0;
  // Whether this machine has read the very address that the cluster uses.
  virtual bool is_reachable_from_here() const = 0;

  // The source as it is once the provider's branch has reached `delivered`.
  virtual std::shared_ptr<const RootSource> AfterDelivery(const Revision& delivered) const = 0;

  // In these two, `reported` is a revision as Flux spells it in a status: "main@sha1:4f2a...".
  // Whether `reported` is exactly the followed revision.
  virtual bool IsAt(std::string_view reported) const = 0;
  // Whether `reported` has the change: it is the followed revision, or one that supersedes it.
  virtual Result<bool> Accepts(const Context& context, std::string_view reported) const = 0;
  // What Accepts() looks for, for messages: `branch "main" at 4f2a... or a later commit`.
  virtual std::string DescribeAccepted() const = 0;
};

struct RootSourceRequest {
  const document::Node& object;  // the source object, as Flux's files build it
  const Reader& reader;
  const Revision& our_branch;  // what the provider's branch holds, or will hold
  std::string flux_directory;
};

// For a resource with a repository: refuses a ref that does not exist, and warns of a source that
// this machine cannot read. For any other resource, Followed::failure says why the source could not
// be read, and the caller decides what that means.
Result<std::shared_ptr<const RootSource>> OpenRootSource(const Context& context,
                                                         const RootSourceRequest& request,
                                                         WarningLog& warnings);

// A source that this machine cannot read, so any revision of it is accepted.
std::shared_ptr<const RootSource> NewUnreadableSource(Followed followed, std::string accepted);

// Whether the provider can read sources of this object's kind.
bool IsReadableKind(const document::Node& source);

// The revision that any source object names now.
Result<Revision> ReadRevision(const Context& context, const Reader& reader,
                              const document::Node& source);

// Like ReadRevision(), for a live source that Flux may be leaving. Its server may be gone, so one
// that the provider has no settings for is not contacted, and the revision that the source last
// fetched stands in.
Result<Revision> ReadLiveRevision(const Context& context, const Reader& reader,
                                  const document::Node& source);

}  // namespace flux::source
