// Checked source, with the signature of its entry points.
#pragma once

#include "runtime/context/Context.h"

namespace tile::rt {

class Module {
public:
  Module(std::shared_ptr<Context> context, SourceFile root);

  /// An entry point that callers may name. An empty name stands for the only one.
  const Entry &listedEntry(std::string_view name) const;
  /// Imported ones too.
  const Entry &entry(std::string_view name) const;

  /// A key for something made from this source. Paths and file times play no part.
  Key key(Key::Kind kind, std::string_view details) const {
    return {kind, digestOf({digest.bytes(), details})};
  }

  std::optional<std::string> stored(const Key &key) const { return context->cache.get(key); }

  const std::shared_ptr<Context> context;
  Sources sources;
  ModuleSignature signature;
  std::vector<const Entry *> listed;

private:
  Reply describe();

  Digest digest;
};

} // namespace tile::rt
