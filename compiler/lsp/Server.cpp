// The Language Server Protocol, on standard input and output.
#include "compiler/lsp/Analysis.h"
#include "protocol/CompilerApi.h"

#include "llvm/Support/LSP/Transport.h"

namespace tile::lsp {
namespace {

using namespace llvm::lsp;
namespace json = llvm::json;

class Server {
public:
  Server(MessageHandler &handler, const char *kernelFolder)
      : workspace(kernelFolder), publish(handler.outgoingNotification<PublishDiagnosticsParams>(
                                     "textDocument/publishDiagnostics")) {
    handler.method("initialize", this, &Server::initialize);
    handler.method("shutdown", this, &Server::shutdown);
    handler.method("textDocument/hover", this, &Server::answer<&Analysis::hover>);
    handler.method("textDocument/definition", this, &Server::answer<&Analysis::definition>);
    handler.notification("textDocument/didOpen", this, &Server::open);
    handler.notification("textDocument/didChange", this, &Server::change);
    handler.notification("textDocument/didClose", this, &Server::close);
  }

  bool isShutDown = false;

private:
  void initialize(const NoParams &, Callback<json::Value> reply) {
    // Whole texts, because LLVM takes the columns of an edit for bytes.
    json::Object sync{{"openClose", true},
                      {"change", static_cast<int>(TextDocumentSyncKind::Full)}};
    json::Object capabilities{{"textDocumentSync", std::move(sync)},
                              {"hoverProvider", true},
                              {"definitionProvider", true}};
    reply(json::Object{{"serverInfo", json::Object{{"name", "tilec"}}},
                       {"capabilities", std::move(capabilities)}});
  }

  void shutdown(const NoParams &, Callback<json::Value> reply) {
    isShutDown = true;
    reply(nullptr);
  }

  template <auto Question>
  void answer(const TextDocumentPositionParams &where, Callback<json::Value> reply) {
    auto found = workspace.documents.find(where.textDocument.uri);
    if (found == workspace.documents.end())
      return reply(nullptr);
    // The JSON of a location only points at its URI, so the answer must outlive the reply.
    auto result = (Analysis(workspace.load(found->second)).*Question)(where.position);
    reply(result);
  }

  void open(const DidOpenTextDocumentParams &event) {
    const TextDocumentItem &item = event.textDocument;
    workspace.documents[item.uri] = {item.uri, item.text, item.version};
    recheck(item.uri);
  }

  void change(const DidChangeTextDocumentParams &event) {
    auto found = workspace.documents.find(event.textDocument.uri);
    if (found == workspace.documents.end() || event.contentChanges.empty())
      return;
    if (event.contentChanges.back().range)
      return Logger::error("{0}", "a change must hold the whole text");
    found->second.text = event.contentChanges.back().text;
    found->second.version = event.textDocument.version;
    recheck(found->first);
  }

  void close(const DidCloseTextDocumentParams &event) {
    auto closed = workspace.documents.extract(event.textDocument.uri);
    if (!closed)
      return;
    publish({closed.key(), closed.mapped().version});
    reached.erase(closed.key());
    recheck(closed.key());
  }

  /// The document, and those that reach it now or did when they were last checked.
  void recheck(const URIForFile &changed) {
    for (const auto &[uri, document] : workspace.documents) {
      Module module = workspace.load(document);
      std::vector<URIForFile> earlier = std::exchange(reached[uri], module.uris);
      if (earlier == module.uris && !llvm::is_contained(module.uris, changed))
        continue;
      PublishDiagnosticsParams result(uri, document.version);
      result.diagnostics = Analysis(std::move(module)).diagnostics();
      publish(result);
    }
  }

  Workspace workspace;
  /// The files that each document reached at its last check.
  std::map<URIForFile, std::vector<URIForFile>> reached;
  OutgoingNotification<PublishDiagnosticsParams> publish;
};

} // namespace
} // namespace tile::lsp

bool tile_compiler_lsp(const char *kernelFolder) {
  llvm::lsp::JSONTransport transport(stdin, llvm::outs());
  llvm::lsp::MessageHandler handler(transport);
  tile::lsp::Server server(handler, kernelFolder);
  // The end of the input is the only error, and is how an editor that has died looks.
  llvm::consumeError(transport.run(handler));
  return server.isShutDown;
}
