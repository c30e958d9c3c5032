// A scalar expression that the runtime evaluates at launch: defaults, requirements, dimensions,
// grid extents and the arithmetic of `host` entry points.
#pragma once

#include "protocol/Fn.h"

#include <vector>

namespace tile {

/// A type that is either fixed or bound from the arguments.
struct TypeRef {
  DType fixed = DType::I64;
  std::string variable; ///< "T"; empty for a fixed type.
};

/// Expressions are typed by the front end, which spells out every conversion: the operands of an
/// `Apply` node suit its function as they are.
struct Expr {
  enum class Kind : uint8_t {
    Literal, ///< `literal`, converted to `type`.
    /// A dimension, scalar, constant, tuned name, host `let`, or `SM_COUNT`.
    Name,
    Present, ///< Whether the parameter `name` was passed.
    IsType,  ///< Whether the type variable `name` is bound to `literal.type`.
    Apply,   ///< `fn` of `operands`. A `select` evaluates only the side that it takes.
  };

  Kind kind = Kind::Literal;
  TypeRef type;
  Scalar literal;
  std::string name;
  Fn fn = Fn::Add;
  std::vector<Expr> operands;
};

} // namespace tile
