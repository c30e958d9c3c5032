#include "compiler/frontend/evaluator/Builtins.h"

#include "compiler/frontend/evaluator/Conversions.h"

#include "llvm/ADT/StringExtras.h"

namespace tile::frontend {
namespace {

const std::map<std::string_view, const Builtin *> &allBuiltins() {
  static const auto all = [] {
    std::map<std::string_view, const Builtin *> byName;
    for (auto table : {effectBuiltins(), foldBuiltins(), mathBuiltins(), shapeBuiltins()})
      for (const Builtin &builtin : table)
        byName[builtin.name] = &builtin;
    return byName;
  }();
  return all;
}

} // namespace

std::string BuiltinCall::name() const { return quoted(builtin.name); }

std::string BuiltinCall::what(size_t index) const {
  return quoted(builtin.formals()[index].name) + " of " + name();
}

const Value &BuiltinCall::tile(size_t index) const {
  asTile(context, arguments[index], what(index));
  return arguments[index];
}

llvm::SmallVector<Formal> Builtin::formals() const {
  llvm::SmallVector<Formal> list;
  for (llvm::StringRef word : llvm::split(parameters, ' ')) {
    bool optional = word.consume_back("?");
    list.push_back({word, !optional});
  }
  return list;
}

const Builtin *findBuiltin(std::string_view name) {
  auto found = allBuiltins().find(name);
  return found == allBuiltins().end() ? nullptr : found->second;
}

std::vector<std::string_view> builtinNames() {
  auto names = llvm::make_first_range(allBuiltins());
  return {names.begin(), names.end()};
}

} // namespace tile::frontend
