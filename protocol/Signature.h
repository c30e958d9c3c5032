// All that the runtime needs to know of a source file to bind arguments, form cache keys and run
// `host` entry points. It is cached, so that a warm start parses nothing.
#pragma once

#include "protocol/Expr.h"

namespace tile {

/// The name under which expressions and kernels read the device's multiprocessor count.
constexpr std::string_view smCountName = "SM_COUNT";
constexpr int maxTensorRank = 6;

struct SourcePosition {
  std::string file; ///< As in `SourceFile::path`.
  int line = 0;
  int column = 0;
};

enum class Access : uint8_t { In, Out, InOut };

struct Parameter {
  enum class Kind : uint8_t { Tensor, Scalar, Constant };

  std::string name;
  Kind kind = Kind::Tensor;
  Access access = Access::In;
  bool optional = false;
  TypeRef type;
  /// A lone `Name` binds or checks that dimension; anything else is checked once all are bound.
  std::vector<Expr> shape;
  std::optional<Expr> defaultValue;
};

struct TypeVariable {
  std::string name;
  std::vector<DType> allowed; ///< Empty allows every type.
};

struct Dimension {
  std::string name;
  bool compiledIn = false; ///< Declared `const`, or able to reach a tile extent.
};

struct Requirement {
  Expr condition;
  std::string text;
  SourcePosition position;
};

/// One name of a `tune` clause, with its candidates in the order written.
struct Tunable {
  std::string name;
  std::vector<Scalar> values;
};

/// One index of a view such as `x[0..n, new]`. Ranges are cut to the axis.
struct ViewIndex {
  enum class Kind : uint8_t { Position, Range, Whole, New };

  Kind kind = Kind::Whole;
  std::vector<Expr> bounds; ///< The position, or the range's begin and end.
};

/// A tensor that a `host` body passes on: a parameter, a scratch tensor or an earlier view,
/// indexed.
struct View {
  std::string tensor;
  std::vector<ViewIndex> indices; ///< Axes that no index covers stay whole.
};

struct CallArgument {
  std::string parameter;
  std::optional<View> tensor;
  std::optional<Expr> scalar;
};

/// A statement of a `host` body. The front end has made its names unique.
struct HostStatement {
  enum class Kind : uint8_t {
    Let,     ///< name = value
    Alias,   ///< name = view
    Scratch, ///< name = a contiguous tensor of `type` and `shape`, filled with `value` if given
    Call,    ///< name(arguments), where name is an `Entry::name`
    If,      ///< if value { thenBody } else { elseBody }
  };

  Kind kind = Kind::Let;
  SourcePosition position;
  std::string name;
  std::optional<Expr> value;
  std::optional<View> view;
  TypeRef type;
  std::vector<Expr> shape;
  std::vector<CallArgument> arguments;
  std::vector<HostStatement> thenBody;
  std::vector<HostStatement> elseBody;
};

struct Entry {
  enum class Kind : uint8_t { Kernel, Host };

  std::string name;
  Kind kind = Kind::Kernel;
  bool imported = false; ///< Declared in an imported file: callable from a `host`, but not listed.
  SourcePosition position;
  std::vector<Parameter> parameters;
  std::vector<TypeVariable> types;
  std::vector<Dimension> dimensions;
  std::vector<Requirement> requirements;
  std::vector<Tunable> tunables;
  /// Points along each grid axis. One below zero counts as zero; no axes is one point.
  std::vector<Expr> grid;
  std::vector<HostStatement> body;
};

struct ModuleSignature {
  std::vector<Entry> entries;
};

} // namespace tile
