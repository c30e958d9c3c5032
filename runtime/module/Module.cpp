#include "runtime/module/Module.h"

#include "runtime/cache/Records.h"
#include "runtime/module/SourceLoader.h"

namespace tile::rt {

Module::Module(std::shared_ptr<Context> owner, SourceFile root)
    : context(std::move(owner)), sources(loadSources(*context, std::move(root))) {
  for (const SourceFile &file : sources) {
    digest = digestOf({digest.bytes(), file.text});
    for (const auto &[path, index] : file.references)
      digest = digestOf({digest.bytes(), path, std::to_string(index)});
  }
  signature = std::get<ModuleSignature>(describe().result);
  for (const Entry &entry : signature.entries)
    if (!entry.imported)
      listed.push_back(&entry);
}

Reply Module::describe() {
  Key signatureKey = key(Key::Kind::Signature, "");
  if (auto stored = decodeReply(context->cache.get(signatureKey).value_or(""), sources))
    return std::move(*stored);
  context->count(Counter::Parses);
  Reply reply = context->compiler->ask(DescribeRequest{sources});
  raiseFailure(reply);
  if (!reply.diagnostics.empty())
    context->log.warn(signatureKey.name(), std::string(trim(reply.diagnostics)));
  context->cache.put(signatureKey, encodeReply(reply, sources));
  return reply;
}

const Entry &Module::listedEntry(std::string_view name) const {
  for (const Entry *entry : listed)
    if (entry->name == name || (name.empty() && listed.size() == 1))
      return *entry;
  const std::string &path = sources.front().path;
  if (listed.empty())
    fail(TILE_ERROR_NOT_FOUND, path, " has no kernel or host");
  std::string names = join(listed, ", ", [](const Entry *entry) { return entry->name; });
  if (name.empty())
    fail(TILE_ERROR_NOT_FOUND, path, " has several entry points; name one of ", names);
  fail(TILE_ERROR_NOT_FOUND, path, " has no entry point '", name, "'; it has ", names);
}

const Entry &Module::entry(std::string_view name) const {
  for (const Entry &entry : signature.entries)
    if (entry.name == name)
      return entry;
  fail(TILE_ERROR_INTERNAL, "the signature lacks the entry point '", name, "'");
}

} // namespace tile::rt
