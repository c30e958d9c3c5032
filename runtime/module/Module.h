// Checked source, with the signature of its entry points.
#pragma once

#include "runtime/cache/Archive.h"
#include "runtime/context/Context.h"

namespace tile::rt {

/// Whether `entry` has a parameter, dimension or type variable of this name.
bool declares(const Entry &entry, const std::string &name);

class Module {
public:
  /// `root` is source text or a bundle.
  Module(std::shared_ptr<Context> context, SourceFile root);

  /// An entry point that callers may name. An empty name stands for the only one.
  const Entry &listedEntry(std::string_view name) const;
  /// Imported ones too.
  const Entry &entry(std::string_view name) const;
  /// Whether `name` is a tuned name or a knob, of `entry` or of a kernel that it calls.
  bool tunes(const Entry &entry, const std::string &name) const;

  /// A key for something made from this source. Paths and file times play no part.
  Key key(Key::Kind kind, std::string_view details) const {
    return {kind, digestOf({digest.bytes(), details})};
  }

  /// From the bundle, else from the context's cache.
  std::optional<std::string> stored(const Key &key) const;
  /// A bundle is for running with no compiler, so it does not tune unless a kernel asks to.
  tile_policy defaultPolicy() const;

  const std::shared_ptr<Context> context;
  Sources sources;
  ModuleSignature signature;
  std::vector<const Entry *> listed;

private:
  Reply describe();
  bool calleeTunes(const std::vector<HostStatement> &body, const std::string &name) const;

  Digest digest;
  std::unique_ptr<Store> bundle;
};

} // namespace tile::rt
