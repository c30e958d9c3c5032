// What an expression evaluates to at compile time.
#pragma once

#include "compiler/frontend/syntax/Ast.h"
#include "compiler/frontend/values/Emitter.h"
#include "compiler/frontend/values/Terms.h"

namespace tile::frontend {

struct Builtin;

/// A constant extent is always the same term, so extents can be compared as pointers.
using Extents = llvm::SmallVector<const Term *, 4>;

struct Value {
  enum class Kind : uint8_t {
    Nothing,  ///< No result, or an argument that was not given.
    Poison,   ///< Its error has been reported; whatever uses it fails in silence.
    Tile,     ///< Also a scalar.
    Tensor,   ///< `items` are the extents.
    Absent,   ///< An optional parameter that was left out.
    Span,     ///< `items` are the start and, if there is one, the limit. `shape` holds the size.
    Range,    ///< `items` are the begin and the end.
    Tiles,    ///< As a range. `shape` holds the size of each span.
    Tuple,    //
    List,     //
    Type,     //
    String,   ///< `name` is the token.
    Declared, ///< A function, kernel or host.
    Builtin,  //
    Whole,    ///< `:`
    New,      //
    Place,    ///< Elements that are not read yet. `items` are the source, then the indices.
  };

  Kind kind = Kind::Nothing;
  /// A number without a type of its own yet. It is held as an i64, a u64 or an f64.
  bool isLiteral = false;
  Access access = Access::In;
  TypeSet type;
  Extents shape;
  /// Every scalar has one, and nothing else.
  const Term *term = nullptr;
  /// Null where no code is being generated. A constant needs none.
  Ref ref = nullptr;
  std::vector<Value> items;
  /// Of a tensor or an absent parameter.
  std::string_view name;
  /// Whether an optional parameter was passed, where that is not known.
  const Term *presence = nullptr;
  const ast::Declaration *declaration = nullptr;
  const Builtin *builtin = nullptr;

  static Value of(Kind kind, std::vector<Value> items = {});
  static Value ofType(TypeSet type);
  /// A scalar that needs no op: a constant, or anything when no code is being generated.
  static Value ofTerm(const Term *term);

  bool is(Kind other) const { return kind == other; }
  bool isScalar() const { return term != nullptr; }
  bool given() const { return kind != Kind::Nothing; }
  std::optional<Scalar> constant() const { return term ? term->constant() : std::nullopt; }
  /// The value of a condition that the language treats as fixed, where it is known.
  std::optional<bool> decided() const;
  /// Whether it is fixed but not known, which happens only without bindings.
  bool undecided() const { return term && term->stage == Stage::Static && !constant(); }

  /// The tiles in it, in order.
  llvm::SmallVector<Value *> leaves();
  /// For messages: "f32[BM, 64]", "the tensor 'x'", "a span".
  std::string str() const;
};

std::string str(const Extents &shape);

} // namespace tile::frontend
