#include "compiler/frontend/check/Names.h"

#include "compiler/frontend/Limits.h"
#include "compiler/frontend/evaluator/Globals.h"
#include "compiler/frontend/values/Scopes.h"

#include "llvm/Support/SaveAndRestore.h"

namespace tile::frontend {
namespace {

using Syntax = ast::Expression::Kind;
using Visit = llvm::function_ref<void(const NameUse &, const Scopes &)>;

class NameWalk {
public:
  NameWalk(const Program &program, Visit visit) : program(program), visit(visit) {}

  void walk(const ast::Declaration &declaration) {
    inHost = declaration.kind == ast::Declaration::Kind::Host;
    for (const ast::Parameter &parameter : declaration.parameters)
      declare(parameter.name, parameter.position);
    for (const ast::Binding &tuned : declaration.tune)
      declare(tuned.name, tuned.position);
    for (const ast::Parameter &parameter : declaration.parameters)
      if (parameter.type && declaration.kind != ast::Declaration::Kind::Extern)
        declareNewNames(*parameter.type);

    for (const ast::Parameter &parameter : declaration.parameters) {
      walk(parameter.type);
      llvm::SaveAndRestore onlyByDefault(mayBeDead, true);
      walk(parameter.defaultValue);
    }
    for (const ast::TypeSyntax &result : declaration.results)
      walk(result);
    for (const auto *clauses : {&declaration.where, &declaration.constants})
      for (const ast::Binding &clause : *clauses)
        use(clause.name, clause.position);
    for (const auto *clauses : {&declaration.where, &declaration.tune, &declaration.grid})
      for (const ast::Binding &clause : *clauses)
        walkAll(clause.values);
    for (const ast::Condition &requirement : declaration.requirements)
      walk(requirement.expression);
    for (const ast::Binding &axis : declaration.grid)
      declare(axis.name, axis.position);
    walk(declaration.value);
    walk(declaration.body);
  }

private:
  void declare(std::string_view name, Position position) {
    scopes.declare({name, position});
    use(name, position);
  }

  void declareNewNames(const ast::TypeSyntax &type) {
    std::vector<const ast::Expression *> parts = {type.element};
    if (type.shape)
      llvm::append_range(parts, *type.shape);
    for (const ast::Expression *part : parts)
      if (isNewName(program, scopes, *part))
        scopes.declare({part->text, part->position});
  }

  void declarePattern(const ast::Expression &pattern) {
    if (pattern.kind == Syntax::Name)
      declare(pattern.text, pattern.position);
    for (const ast::Expression *part : pattern.operands)
      declarePattern(*part);
  }

  void use(std::string_view name, Position position) {
    NameUse found{.name = name, .position = position, .mayBeDead = mayBeDead || mayHaveJumped};
    if (std::optional<Slot> slot = scopes.find(name))
      found.local = scopes[*slot].position;
    else if (auto all = findDeclarations(program, position, name, inHost); !all.empty())
      found.declaration = all.front();
    visit(found, scopes);
  }

  void walkAll(llvm::ArrayRef<const ast::Expression *> expressions) {
    for (const ast::Expression *expression : expressions)
      walk(expression);
  }

  void walk(const std::optional<ast::TypeSyntax> &type) {
    if (!type)
      return;
    walk(type->element);
    if (type->shape)
      walkAll(*type->shape);
  }

  void walk(const ast::Expression *expression) {
    if (!expression)
      return;
    // A chain such as `a + b + c` leans left, and may be longer than the stack is deep.
    std::vector<const ast::Expression *> rightOperands;
    for (; expression->kind == Syntax::Binary; expression = expression->operands[0])
      rightOperands.push_back(expression->operands[1]);
    if (expression->kind == Syntax::Name)
      use(expression->text, expression->position);
    walkAll(expression->operands);
    walkConditional(expression->thenBlock);
    walkConditional(expression->elseBlock);
    for (const ast::Expression *operand : llvm::reverse(rightOperands))
      walk(operand);
  }

  void walkConditional(const ast::Block &block) {
    llvm::SaveAndRestore conditional(mayBeDead, true);
    walk(block);
  }

  void walk(const ast::Block &block) {
    Scopes::Scope scope(scopes);
    for (const ast::Statement *statement : block)
      walk(*statement);
  }

  void walk(const ast::Statement &statement) {
    using Kind = ast::Statement::Kind;
    walk(statement.type);
    walk(statement.value);
    mayHaveJumped |=
        llvm::is_contained({Kind::Return, Kind::Break, Kind::Continue}, statement.kind);
    if (statement.kind == Kind::Assign)
      return walk(statement.target);
    if (statement.kind == Kind::Let || statement.kind == Kind::Var)
      return declarePattern(*statement.target);
    Scopes::Scope loop(scopes);
    if (statement.target)
      declarePattern(*statement.target);
    statement.kind == Kind::StaticFor ? walkConditional(statement.body) : walk(statement.body);
  }

  const Program &program;
  Visit visit;
  Scopes scopes;
  bool inHost = false;
  bool mayBeDead = false;
  bool mayHaveJumped = false;
};

void forEachName(const Program &program, const ast::Declaration &declaration, Visit visit) {
  NameWalk(program, visit).walk(declaration);
}

std::set<const ast::Declaration *> reachedDeclarations(const Program &program) {
  std::vector<const ast::Declaration *> pending;
  for (const ast::Declaration &declaration : program.root().declarations)
    if (declaration.isEntry() || declaration.kind == ast::Declaration::Kind::Constant)
      pending.push_back(&declaration);
  std::set<const ast::Declaration *> reached(pending.begin(), pending.end());
  for (size_t next = 0; next < pending.size(); ++next)
    forEachName(program, *pending[next], [&](const NameUse &use, const Scopes &) {
      if (use.declaration && !use.declaration->position.inPrelude() &&
          reached.insert(use.declaration).second)
        pending.push_back(use.declaration);
    });
  return reached;
}

} // namespace

std::optional<NameUse> findName(const Program &program, Position position) {
  std::optional<NameUse> found;
  for (const ast::Declaration &declaration : program.root().declarations) {
    if (declaration.position == position)
      return NameUse{.name = declaration.name, .position = position, .declaration = &declaration};
    forEachName(program, declaration, [&](const NameUse &use, const Scopes &) {
      if (use.position == position)
        found = use;
    });
  }
  return found;
}

void checkUncalledFunctions(const Program &program, std::vector<Report> &reports) {
  std::set<const ast::Declaration *> reached = reachedDeclarations(program);
  size_t errors = 0;
  size_t warnings = 0;
  for (const ast::Declaration &declaration : program.root().declarations) {
    if (reached.contains(&declaration))
      continue;
    forEachName(program, declaration, [&](const NameUse &use, const Scopes &scopes) {
      if (use.local || use.declaration || isBuiltIn(use.name) ||
          ++(use.mayBeDead ? warnings : errors) > limits::errors)
        return;
      std::string message = describeUnknown(use.name, visibleNames(program, scopes, use.position));
      reports.push_back({.position = use.position, .message = message, .isWarning = use.mayBeDead});
    });
  }
}

} // namespace tile::frontend
