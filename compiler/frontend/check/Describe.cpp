#include "compiler/frontend/check/Describe.h"

#include "compiler/frontend/Limits.h"
#include "compiler/frontend/check/Names.h"
#include "compiler/frontend/check/Variants.h"
#include "compiler/frontend/evaluator/Expressions.h"
#include "compiler/frontend/evaluator/Header.h"
#include "compiler/frontend/evaluator/HostBuilder.h"
#include "compiler/frontend/evaluator/Statements.h"

namespace tile::frontend {
namespace {

class Describer {
public:
  Describer(const Program &program, std::vector<Report> &reports, Observer observer)
      : program(program), reports(reports), observer(observer) {}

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
  bool evaluateIn(Context &context, llvm::function_ref<void()> code) {
    context.observer = observer;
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

  void evaluateEntry(Context &context, const ast::Declaration &syntax, Variant &variant) {
    Entry &entry = variant.entry = evaluateHeader(context, syntax);
    variant.headerRequirements = entry.requirements.size();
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
    llvm::append_range(calls[&syntax], host.calls);
  }

  Entry describeEntry(const ast::Declaration &syntax) {
    Terms terms;
    std::set<std::string_view> compiledIn;
    std::vector<Variant> pending(1);
    std::vector<Variant> finished;
    for (int count = 0; !pending.empty(); ++count) {
      if (count == 2 * limits::variants) {
        reports.push_back({syntax.position, "the constants of " + quoted(syntax.name) +
                                                " give it more than " +
                                                std::to_string(limits::variants) +
                                                " forms that have to be checked one by one"});
        return {};
      }
      Variant variant = std::move(pending.back());
      pending.pop_back();
      Context context(program, terms, steps);
      context.assumptions = variant.assumptions;
      context.variantCount = finished.size() + pending.size() + 1;
      try {
        if (!evaluateIn(context, [&] { evaluateEntry(context, syntax, variant); }) &&
            steps > limits::steps) {
          llvm::append_range(reports, context.reports);
          return {};
        }
        variant.reports = std::move(context.reports);
        finished.push_back(std::move(variant));
      } catch (const Split &split) {
        for (bool value : {false, true})
          pending.push_back(variant.narrowed(terms, split, value));
      }
      compiledIn.merge(context.compiledIn);
    }
    Entry entry = mergeVariants(program, terms, std::move(finished), reports);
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
  Observer observer;
  int64_t steps = 0;
  std::vector<const ast::Declaration *> queue;
  std::map<const ast::Declaration *, std::vector<Context::Call>> calls;
  std::map<const ast::Declaration *, std::optional<Entry>> headers;
  std::map<const ast::Declaration *, int> deepestVisit;
};

} // namespace

ModuleSignature describe(const Program &program, std::vector<Report> &reports, Observer observer) {
  ModuleSignature module = Describer(program, reports, observer).run();
  checkUncalledFunctions(program, reports);
  return module;
}

} // namespace tile::frontend
