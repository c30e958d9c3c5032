#include "compiler/frontend/evaluator/Globals.h"

#include "compiler/frontend/evaluator/Builtins.h"

namespace tile::frontend {
namespace {

constexpr std::string_view predefinedNames[] = {"true", "false", "inf", "nan", "new", smCountName};

/// What other languages call things that this one has.
constexpr std::pair<std::string_view, std::string_view> synonyms[] = {{"True", "true"},
                                                                      {"False", "false"},
                                                                      {"None", "new"},
                                                                      {"dot", "mma(a, b)"},
                                                                      {"matmul", "mma(a, b)"},
                                                                      {"arange", "iota(N)"},
                                                                      {"range", "begin..end"},
                                                                      {"ones", "full(T, [..], 1)"},
                                                                      {"select", "where(c, a, b)"},
                                                                      {"float", "f32"},
                                                                      {"float16", "f16"},
                                                                      {"bfloat16", "bf16"},
                                                                      {"float32", "f32"},
                                                                      {"float64", "f64"},
                                                                      {"int", "i64"},
                                                                      {"int32", "i32"},
                                                                      {"int64", "i64"},
                                                                      {"half", "f16"},
                                                                      {"double", "f64"},
                                                                      {"fp16", "f16"},
                                                                      {"fp32", "f32"}};

} // namespace

std::vector<const ast::Declaration *> findDeclarations(const Program &program, Position position,
                                                       std::string_view name, bool inHost) {
  std::vector<const ast::Declaration *> found = program.lookUp(position.file, name);
  if (found.empty() || !found[0]->isEntry() || inHost)
    return found;
  auto inPrelude = Program::lookUpInPrelude(position.file, name);
  return !inPrelude.empty() || isBuiltIn(name) ? inPrelude : found;
}

bool isBuiltIn(std::string_view name) {
  return findBuiltin(name) || parseDType(name) || llvm::is_contained(predefinedNames, name);
}

bool isNewName(const Program &program, const Scopes &scopes, const ast::Expression &expression) {
  std::string_view name = expression.text;
  if (expression.kind != ast::Expression::Kind::Name || scopes.find(name))
    return false;
  std::vector<const ast::Declaration *> found = program.lookUp(expression.position.file, name);
  if (!found.empty() && found[0]->kind == ast::Declaration::Kind::Constant)
    return false;
  return !parseDType(name) && name != smCountName;
}

std::vector<std::string_view> visibleNames(const Program &program, const Scopes &scopes,
                                           Position position) {
  std::vector<std::string_view> names = scopes.visibleNames();
  llvm::append_range(names, program.visibleNames(position.file));
  llvm::append_range(names, builtinNames());
  llvm::append_range(names, predefinedNames);
  for (DType type : TypeSet::ofVariable({}, {}).candidates())
    names.push_back(nameOf(type));
  return names;
}

std::string_view ourWordFor(std::string_view name) {
  const auto *row = llvm::find_if(synonyms, [&](auto pair) { return pair.first == name; });
  return row == std::end(synonyms) ? "" : row->second;
}

std::string describeUnknown(std::string_view name, llvm::ArrayRef<std::string_view> visible) {
  std::string_view ours = ourWordFor(name);
  return "unknown name " + quoted(name) +
         (ours.empty() ? suggestion(name, visible) : "; did you mean " + quoted(ours) + "?");
}

} // namespace tile::frontend
