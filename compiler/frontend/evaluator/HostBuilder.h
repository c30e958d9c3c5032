// Writes down what the body of a `host` does, as statements for the runtime.
#pragma once

#include "compiler/frontend/evaluator/Calls.h"

namespace tile::frontend {

class HostBuilder {
public:
  /// Gives the header of an entry point that is called, or null if that has errors.
  using HeaderOf = llvm::function_ref<const Entry *(const ast::Declaration &)>;

  HostBuilder(Context &context, Entry &entry, HeaderOf headerOf)
      : context(context), entry(entry), headerOf(headerOf), body(&entry.body) {}

  /// A scalar that is computed once, and referred to by name from then on.
  Value name(std::string_view hint, const Value &scalar);
  Value view(const Value &place);
  Value scratch(TypeSet type, const Value &shape, const Value &fill);
  /// A tensor that is `a` or `b`. Each side of the `if` gives its own the same new name.
  Value either(const Value &condition, const Value &a, std::vector<HostStatement> &thenBody,
               const Value &b, std::vector<HostStatement> &elseBody);
  /// One argument for each parameter.
  void addCall(const ast::Declaration &callee, const std::vector<Argument> &arguments);
  void addIf(const Value &condition, std::vector<HostStatement> thenBody,
             std::vector<HostStatement> elseBody);
  /// The statements that `code` adds, for the side of an `if` on which `condition` is `holds`.
  std::vector<HostStatement> collect(const Value &condition, bool holds,
                                     llvm::function_ref<void()> code);
  /// A host is never compiled, so its static assertions are checked at launch.
  void require(const Value &condition, const std::string &message);
  /// Whether the runtime can evaluate it before the body runs.
  static bool isOfHeader(const Term *term);
  bool isConditional() const { return !path.empty(); }

  std::vector<Context::Call> calls;

private:
  HostStatement &add(HostStatement::Kind kind);
  std::string_view uniqueName(std::string_view hint);

  Context &context;
  Entry &entry;
  HeaderOf headerOf;
  std::vector<HostStatement> *body;
  /// For each `if` around the current statement, what is true when its side is not taken.
  std::vector<Value> path;
  int nameCount = 0;
};

} // namespace tile::frontend
