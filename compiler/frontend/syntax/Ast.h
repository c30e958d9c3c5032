// The syntax tree. Names point into the source text, and nodes belong to their `File`.
#pragma once

#include "compiler/frontend/syntax/Report.h"
#include "protocol/Signature.h"

#include <deque>
#include <set>

namespace tile::frontend::ast {

struct Statement;
using Block = std::vector<const Statement *>;

struct Expression {
  enum class Kind : uint8_t {
    Number,
    String,
    Name,
    Whole,  ///< `:`
    Unary,  ///< `text` is the operator.
    Binary, ///< `text` is the operator, which may be `..`.
    Call,   ///< The callee, then the arguments.
    Index,  ///< What is indexed, then the indices.
    Member, ///< `text` is the member.
    Tuple,
    List,
    If, ///< The one operand is the condition.
  };

  Kind kind = Kind::Name;
  Position position;
  std::string_view text;
  Scalar number;
  std::vector<const Expression *> operands;
  /// On an argument that is passed by name.
  std::string_view label;
  Block thenBlock;
  Block elseBlock;
};

/// `T` or `T[M, N]`
struct TypeSyntax {
  const Expression *element = nullptr;
  std::optional<std::vector<const Expression *>> shape;
};

struct Statement {
  enum class Kind : uint8_t {
    Let,
    Var,
    Assign,
    Evaluate,
    For,
    StaticFor,
    While,
    Break,
    Continue,
    Return,
  };

  Kind kind = Kind::Evaluate;
  Position position;
  /// What is declared or assigned, or a loop's index.
  const Expression *target = nullptr;
  /// Also a loop's range or condition. A bare `return` has none.
  const Expression *value = nullptr;
  /// The `+` of `+=`.
  std::string_view combiner;
  std::optional<TypeSyntax> type;
  Block body;
  /// Loops only: every name that is assigned inside, and whether `break` or `return` is there.
  std::set<std::string_view> assigned;
  bool exits = false;
};

struct Parameter {
  std::string_view name;
  Position position;
  Access access = Access::In;
  bool isConstant = false;
  bool optional = false;
  std::optional<TypeSyntax> type;
  const Expression *defaultValue = nullptr;
};

/// `name in values`, as in the `where`, `tune` and `grid` clauses.
struct Binding {
  std::string_view name;
  Position position;
  std::vector<const Expression *> values;
};

struct Condition {
  const Expression *expression = nullptr;
  Position position;
  std::string_view text;
};

struct Declaration {
  enum class Kind : uint8_t { Kernel, Host, Function, Extern, Constant };

  Kind kind = Kind::Kernel;
  std::string_view name;
  Position position;
  /// As written, up to the clauses or the body.
  std::string_view heading;
  std::vector<Parameter> parameters;
  std::vector<TypeSyntax> results;
  std::vector<Binding> where;
  std::vector<Condition> requirements;
  std::vector<Binding> constants;
  std::vector<Binding> tune;
  std::vector<Binding> grid;
  Block body;
  const Expression *value = nullptr; ///< Of a constant.
  std::string path;                  ///< Of an extern function's file.

  bool isEntry() const { return kind == Kind::Kernel || kind == Kind::Host; }
};

struct Import {
  std::string path;
  Position position;
};

struct File {
  std::vector<Import> imports;
  std::deque<Declaration> declarations;
  std::deque<Expression> expressions;
  std::deque<Statement> statements;
};

} // namespace tile::frontend::ast
