// What is known of a scalar: a constant, or a formula over names. Terms decide which conditions and
// extents are constant, compare shapes before their extents are bound, and become the expressions
// that the runtime evaluates.
#pragma once

#include "compiler/frontend/values/TypeSet.h"

#include "llvm/ADT/ArrayRef.h"

#include <array>
#include <deque>
#include <map>
#include <set>

namespace tile::frontend {

/// When the language takes a value to be fixed. It does not depend on what happens to be known, so
/// that compiling a dimension in never changes whether a kernel is valid, or the type of anything.
enum class Stage : uint8_t {
  Static,    ///< From literals, `const`, `tune`, types and `present`.
  Dimension, ///< Also from dimensions. It can be made constant by compiling those in.
  Runtime,
};

struct Term {
  enum class Kind : uint8_t {
    Constant,
    Name,
    Present,
    IsType,
    Apply,
    Opaque, ///< Nothing is known but that it depends on `operands`.
  };

  Kind kind = Kind::Opaque;
  Stage stage = Stage::Runtime;
  Fn fn = Fn::Add;
  TypeSet type;
  Scalar value;
  std::string_view name;
  llvm::SmallVector<const Term *, 3> operands;
  /// Counts up, so an operand's is lower than its user's.
  int id = 0;
  /// As a tree; it saturates.
  int size = 1;
  int depth = 1;
  /// Whether an `Expr` can say it.
  bool expressible = true;

  std::optional<Scalar> constant() const;
  std::optional<int64_t> integer() const;
  /// Without the wrappers that only change the stage.
  const Term *bare() const;
  /// The `c` of `not c`, or null.
  const Term *negated() const;
  std::string str() const;
  Expr toExpr() const;
  /// Its value, if `names` holds every name in it.
  std::optional<Scalar> evaluate(const std::map<std::string_view, Scalar> &names) const;
};

/// Owns terms, and makes equal ones the same object.
class Terms {
public:
  const Term *constant(Scalar value, Stage stage = Stage::Static);
  const Term *integer(int64_t value) { return constant(Scalar::fromInt(DType::I64, value)); }
  const Term *name(std::string_view name, TypeSet type, Stage stage);
  const Term *present(std::string_view parameter);
  const Term *isType(std::string_view variable, DType type);
  const Term *opaque(TypeSet type, Stage stage, llvm::ArrayRef<const Term *> operands = {});
  const Term *apply(Fn fn, TypeSet type, llvm::ArrayRef<const Term *> operands);
  const Term *atStage(const Term *term, Stage stage);
  /// `left - right` as an i64, with all that cancels taken out: `(i + 1) * B - i * B` is `B`.
  const Term *difference(const Term *left, const Term *right);

  /// A copy of a name that is in no source text, which lasts as long as the terms that use it.
  std::string_view keep(std::string name) { return *madeNames.insert(std::move(name)).first; }

  /// Adds the names that `term` depends on, but for those that an earlier call has added.
  void collectNames(const Term *term, std::set<std::string_view> &names);
  /// Adds all the names of a term that is small as a tree.
  static void namesIn(const Term *term, std::set<std::string_view> &names);

  /// What `difference` has spent since this was last cleared, in the units of `limits::steps`.
  int64_t work = 0;

private:
  const Term *add(Term term);
  const Term *intern(Term term);

  using Key = std::tuple<std::array<uint64_t, 5>, std::string_view>;
  std::deque<Term> storage;
  std::map<Key, const Term *> interned;
  std::vector<bool> collected;
  std::set<std::string> madeNames;
};

Stage latestStage(llvm::ArrayRef<const Term *> terms);
/// The operand that `fn` gives back unchanged, as in `x + 0` or `false and x`.
std::optional<size_t> unchangedOperand(Fn fn, llvm::ArrayRef<const Term *> operands);

} // namespace tile::frontend
