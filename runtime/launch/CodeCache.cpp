#include "runtime/launch/CodeCache.h"

#include "runtime/cuda/Assembler.h"
#include "runtime/cuda/Externs.h"

namespace tile::rt {
namespace {

CompileRequest withoutSources(const CodeRequest &request) {
  CompileRequest result{
      {}, request.specialization, request.target.architecture, request.config.knobs, request.emit};
  result.specialization.constants.insert(request.config.values.begin(),
                                         request.config.values.end());
  return result;
}

std::string describe(const CodeRequest &request) {
  std::string config = request.config.str();
  return cat(request.specialization.entry, config.empty() ? "" : cat(" (", config, ')'), " for ",
             request.target.machine);
}

std::string describe(const Specialization &kind) {
  std::vector<std::string> parts;
  parts.reserve(kind.types.size() + kind.constants.size() + kind.tensors.size());
  for (const auto &[name, type] : kind.types)
    parts.push_back(cat(name, '=', type));
  for (const auto &[name, value] : kind.constants)
    parts.push_back(cat(name, '=', value.str()));
  for (const auto &[name, tensor] : kind.tensors)
    parts.push_back(cat(
        name, tensor.unitAxis < 0 ? " strided" : cat(" contiguous along axis ", tensor.unitAxis),
        tensor.alignment < 16 ? cat(" aligned to ", tensor.alignment) : "",
        tensor.mayOverlap ? " overlapping" : ""));
  for (const std::string &name : kind.absent)
    parts.push_back("without " + name);
  if (!kind.narrow)
    parts.emplace_back("extents from 2^31 on");
  if (kind.check)
    parts.emplace_back("with checks");
  return join(parts, ", ");
}

} // namespace

Key CodeCache::keyOf(const CodeRequest &request) const {
  return module.key(Key::Kind::Code, toJson(withoutSources(request)) + request.target.machine);
}

std::optional<Code> CodeCache::stored(const Key &key) const {
  std::optional<Code> code = decodeCode(module.stored(key).value_or(""), module.sources);
  if (code)
    module.context->count(Counter::CacheHits);
  return code;
}

Code CodeCache::compile(const CodeRequest &request) const {
  Context &context = *module.context;
  context.count(Counter::Compiles);
  CompileRequest whole = withoutSources(request);
  whole.sources = module.sources;
  auto start = Clock::now();
  Code code{context.compiler->ask(whole)};
  if (code.reply.status == ReplyStatus::Ok)
    context.log.relay(code.reply.diagnostics, code.reply.diagnostics);
  if (code.reply.status != ReplyStatus::Ok || request.emit != Emit::Ptx)
    return code;

  linkExterns(std::get<Artifact>(code.reply.result), module.sources, request.target);
  double toPtx = millisecondsSince(start);
  assemble(code, request.target, context.settings.assembler);
  context.log.info(cat(
      "compiled ", describe(request), ": ", fixed(toPtx, 0), " ms to PTX",
      code.cubin.empty() ? ", which the driver assembles"
                         : cat(", ", fixed(millisecondsSince(start) - toPtx, 0), " ms in ptxas")));
  return code;
}

const Code &CodeCache::obtain(const CodeRequest &request, bool mayCompile) {
  Context &context = *module.context;
  Key key = keyOf(request);
  KeyedMutex::Lock once(context.making, key.digest);
  {
    std::lock_guard lock(mutex);
    if (auto found = codes.find(key.digest); found != codes.end())
      return found->second;
  }

  std::optional<Code> code = stored(key);
  if (!code && !mayCompile)
    fail(TILE_ERROR_NOT_CACHED, "no cache has ", describe(request), " on arguments of this kind (",
         describe(request.specialization), "), and the policy forbids compiling");
  if (!code) {
    std::unique_ptr<Lease> lease = context.cache.lease(key);
    code = stored(key);
    if (!code) {
      code = compile(request);
      // A refusal is kept too, so that pruning that candidate again needs no compiler.
      if (code->reply.status != ReplyStatus::BadRequest)
        context.cache.put(key, encodeCode(*code, module.sources));
    }
  }
  std::lock_guard lock(mutex);
  return codes[key.digest] = std::move(*code);
}

} // namespace tile::rt
