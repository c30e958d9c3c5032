#include "runtime/module/Module.h"

#include "runtime/cache/Records.h"
#include "runtime/module/SourceLoader.h"

#include <algorithm>

namespace tile::rt {

bool declares(const Entry &entry, const std::string &name) {
  return std::ranges::count(entry.parameters, name, &Parameter::name) ||
         std::ranges::count(entry.dimensions, name, &Dimension::name) ||
         std::ranges::count(entry.types, name, &TypeVariable::name);
}

Module::Module(std::shared_ptr<Context> owner, SourceFile root) : context(std::move(owner)) {
  if (Archive::startsAs(Archive::bundle, root.text)) {
    Archive archive = Archive::decode(Archive::bundle, root.text, root.path);
    if (archive.sources.empty())
      fail(TILE_ERROR_FORMAT, "the bundle '", root.path, "' has no source");
    sources = std::move(archive.sources);
    bundle = std::make_unique<Archive>(std::move(archive));
  } else {
    sources = loadSources(*context, std::move(root));
  }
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
  if (auto known = decodeReply(stored(signatureKey).value_or(""), sources))
    return std::move(*known);
  context->count(Counter::Parses);
  Reply reply = context->compiler->ask(DescribeRequest{sources});
  raiseFailure(reply);
  context->log.relay(signatureKey.name(), reply.diagnostics);
  context->cache.put(signatureKey, encodeReply(reply, sources));
  return reply;
}

std::optional<std::string> Module::stored(const Key &key) const {
  std::optional<std::string> value = bundle ? bundle->get(key) : std::nullopt;
  return value ? value : context->cache.get(key);
}

tile_policy Module::defaultPolicy() const {
  tile_policy policy = context->settings.policy;
  return bundle && policy == TILE_POLICY_TUNE ? TILE_POLICY_CACHED : policy;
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

bool Module::tunes(const Entry &entry, const std::string &name) const {
  if (std::ranges::count(entry.tunables, name, &Tunable::name))
    return true;
  return !declares(entry, name) &&
         (std::ranges::count(knobRanges, name, &KnobRange::name) || calleeTunes(entry.body, name));
}

bool Module::calleeTunes(const std::vector<HostStatement> &body, const std::string &name) const {
  return std::ranges::any_of(body, [&](const HostStatement &statement) {
    return (statement.kind == HostStatement::Kind::Call && tunes(entry(statement.name), name)) ||
           calleeTunes(statement.thenBody, name) || calleeTunes(statement.elseBody, name);
  });
}

} // namespace tile::rt
