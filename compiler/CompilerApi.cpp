// The entry point of libtile-compiler. Each call has its own contexts, so calls share nothing.
#include "compiler/Compile.h"
#include "compiler/frontend/Frontend.h"
#include "compiler/frontend/syntax/References.h"
#include "compiler/interpreter/Interpreter.h"
#include "compiler/target/Target.h"
#include "protocol/Json.h"

using namespace mlir;

namespace tile {
namespace {

Reply refuse(const std::string &reason) { return {ReplyStatus::BadRequest, reason + "\n"}; }

/// Generates the request's kernel, and lets `use` fill in the reply.
template <typename KernelRequest>
Reply withKernel(const KernelRequest &request,
                 function_ref<void(KernelOp, Diagnostics &, Reply &)> use) {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  context.loadDialect<TileDialect>();
  Diagnostics diagnostics(request.sources);
  Reply reply{ReplyStatus::SourceError};
  if (OwningOpRef<ModuleOp> module =
          generate(context, request.sources, request.specialization, diagnostics)) {
    reply.status = ReplyStatus::Ok;
    use(*module->getOps<KernelOp>().begin(), diagnostics, reply);
  }
  reply.diagnostics = diagnostics.text();
  return reply;
}

Reply answer(const ReferencesRequest &request) { return {.result = findReferences(request.text)}; }

Reply answer(const DescribeRequest &request) {
  Diagnostics diagnostics(request.sources);
  std::optional<ModuleSignature> signature = describe(request.sources, diagnostics);
  if (!signature)
    return {ReplyStatus::SourceError, diagnostics.text()};
  return {ReplyStatus::Ok, diagnostics.text(), std::move(*signature)};
}

Reply answer(const CompileRequest &request) {
  if (!findTarget(request.architecture))
    return refuse("unknown architecture '" + request.architecture + "'");
  if (std::string reason = checkKnobs(request.knobs); !reason.empty())
    return refuse(reason);
  return withKernel(request, [&](KernelOp kernel, Diagnostics &diagnostics, Reply &reply) {
    if (std::optional<Artifact> artifact = compile(kernel, request, diagnostics))
      reply.result = std::move(*artifact);
    else
      reply.status = ReplyStatus::DoesNotFit;
  });
}

Reply answer(const InterpretRequest &request) {
  return withKernel(request, [&](KernelOp kernel, Diagnostics &diagnostics, Reply &reply) {
    if (failed(interpret(kernel, request, diagnostics)))
      reply.status = ReplyStatus::RunError;
  });
}

} // namespace
} // namespace tile

void tile_compiler_call(const char *request, size_t size, TileCompilerReply reply, void *user) {
  std::string error;
  std::optional<tile::Request> parsed = tile::parseRequest({request, size}, error);
  std::string text =
      tile::toJson(parsed ? std::visit([](const auto &one) { return tile::answer(one); }, *parsed)
                          : tile::refuse(error));
  reply(user, text.data(), text.size());
}
