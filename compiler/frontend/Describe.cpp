// Checks a module without bindings, and gives its signature.
#include "compiler/frontend/Expressions.h"
#include "compiler/frontend/Frontend.h"
#include "compiler/frontend/Header.h"
#include "compiler/frontend/HostBuilder.h"
#include "compiler/frontend/Lexer.h"
#include "compiler/frontend/Limits.h"
#include "compiler/frontend/Statements.h"

namespace tile {
namespace frontend {
namespace {

class Describer {
public:
  Describer(const Program &program, std::vector<Report> &reports)
      : program(program), reports(reports) {}

  ModuleSignature run() {
    Terms terms;
    Context constants(program, terms, steps);
    for (const ast::Declaration &declaration : program.root().declarations) {
      if (declaration.isEntry())
        enqueue(declaration);
      else if (declaration.kind == ast::Declaration::Kind::Constant)
        if (!evaluateIn(constants, [&] { evaluateConstant(constants, declaration); }))
          break;
    }
    llvm::append_range(reports, constants.reports);

    ModuleSignature module;
    for (size_t next = 0; next < queue.size() && !isExhausted(); ++next)
      module.entries.push_back(describeEntry(*queue[next]));
    for (const ast::Declaration *entry : queue)
      if (!checkCallDepth(*entry, 0))
        break;
    return module;
  }

private:
  bool isExhausted() const {
    return steps > limits::steps ||
           (reports.size() >= limits::errors &&
            llvm::any_of(llvm::ArrayRef(reports).take_back(limits::errors), isError));
  }

  /// Says whether it is worth going on.
  static bool evaluateIn(Context &context, llvm::function_ref<void()> code) {
    try {
      FrameScope frame(context);
      context.attempt(code);
      return true;
    } catch (const Abandoned &) {
      return false;
    }
  }

  void enqueue(const ast::Declaration &entry) {
    if (calls.try_emplace(&entry).second)
      queue.push_back(&entry);
  }

  /// Its errors are reported when the whole entry point is checked.
  const Entry *headerOf(const ast::Declaration &entry) {
    auto [known, isNew] = headers.try_emplace(&entry);
    if (isNew) {
      std::optional<Entry> &header = known->second;
      Terms terms;
      Context context(program, terms, steps);
      evaluateIn(context, [&] { header = evaluateHeader(context, entry); });
    }
    return known->second ? &*known->second : nullptr;
  }

  void evaluateEntry(Context &context, const ast::Declaration &syntax, Entry &entry) {
    entry = evaluateHeader(context, syntax);
    if (entry.kind == Entry::Kind::Kernel) {
      executeBody(context, syntax);
      return;
    }
    auto findHeader = [this](const ast::Declaration &callee) { return headerOf(callee); };
    HostBuilder host(context, entry, findHeader);
    llvm::SaveAndRestore inHost(context.host, &host);
    context.attempt([&] { executeBody(context, syntax); });
    for (const Context::Call &call : host.calls)
      enqueue(*call.callee);
    calls[&syntax] = std::move(host.calls);
  }

  /// An entry point is right if some choice of its constants makes it so.
  Entry describeEntry(const ast::Declaration &syntax) {
    Terms terms;
    Entry entry;
    std::set<std::string_view> compiledIn;
    std::optional<std::vector<Report>> best;
    bool passed = false;
    std::vector<std::map<ConditionKey, bool>> variants(1);
    for (int count = 0; !variants.empty(); ++count) {
      if (count == 2 * limits::variants) {
        reports.push_back({syntax.position, "the constants of " + quoted(syntax.name) +
                                                " give it more than " +
                                                std::to_string(limits::variants) +
                                                " forms that have to be checked one by one"});
        return entry;
      }
      Context context(program, terms, steps);
      context.assumptions = std::move(variants.back());
      variants.pop_back();
      try {
        if (!evaluateIn(context, [&] { evaluateEntry(context, syntax, entry); }) &&
            steps > limits::steps) {
          best = std::move(context.reports);
          break;
        }
        bool failed = context.hasErrorsSince(0);
        if (!best || (!failed && !passed))
          best = std::move(context.reports);
        passed |= !failed;
      } catch (const Split &split) {
        for (bool value : {false, true})
          variants.emplace_back(context.assumptions)[split.condition] = value;
      }
      compiledIn.merge(context.compiledIn);
    }
    llvm::append_range(reports, *best);
    for (Dimension &dimension : entry.dimensions)
      dimension.compiledIn |= compiledIn.contains(dimension.name);
    return entry;
  }

  /// Fails for hosts that call one another too deeply, as those in a cycle do.
  bool checkCallDepth(const ast::Declaration &entry, int depth) {
    if (auto [known, isNew] = deepestVisit.try_emplace(&entry, depth); !isNew) {
      if (known->second >= depth)
        return true;
      known->second = depth;
    }
    for (const Context::Call &call : calls[&entry]) {
      if (depth == limits::callDepth) {
        reports.push_back(
            {call.position, "hosts cannot be recursive, or call one another more than " +
                                std::to_string(limits::callDepth) + " deep"});
        return false;
      }
      if (!checkCallDepth(*call.callee, depth + 1))
        return false;
    }
    return true;
  }

  const Program &program;
  std::vector<Report> &reports;
  int64_t steps = 0;
  std::vector<const ast::Declaration *> queue;
  std::map<const ast::Declaration *, std::vector<Context::Call>> calls;
  std::map<const ast::Declaration *, std::optional<Entry>> headers;
  std::map<const ast::Declaration *, int> deepestVisit;
};

} // namespace
} // namespace frontend

std::vector<Reference> findReferences(std::string_view text) {
  using frontend::Token;
  std::vector<Reference> references;
  frontend::Lexer lexer(text.substr(0, limits::sourceBytes), 0);
  Token previous;
  for (Token token = lexer.next(); token.kind != Token::Kind::End; token = lexer.next()) {
    if (token.kind == Token::Kind::String && (previous.is("import") || previous.is("from")))
      references.push_back({frontend::stringValue(token.text), previous.is("import"),
                            token.position.line, token.position.column});
    previous = token;
  }
  return references;
}

std::optional<ModuleSignature> describe(const Sources &sources, Diagnostics &diagnostics) {
  std::vector<frontend::Report> reports;
  frontend::Program program(sources, reports);
  ModuleSignature module;
  if (reports.empty())
    module = frontend::Describer(program, reports).run();
  program.deliver(reports, diagnostics);
  if (llvm::any_of(reports, frontend::isError))
    return std::nullopt;
  return module;
}

} // namespace tile
