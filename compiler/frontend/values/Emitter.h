// Builds the tile dialect for the evaluator, which sees MLIR only as opaque handles.
#pragma once

#include "compiler/frontend/syntax/Report.h"
#include "protocol/Request.h"

#include "llvm/ADT/SmallVector.h"

#include <memory>

namespace mlir {
class Block;
class Operation;
} // namespace mlir

namespace tile::frontend {

/// An SSA value, or null.
using Ref = void *;
using Refs = llvm::SmallVector<Ref, 4>;

struct RefType {
  DType element = DType::I64;
  llvm::SmallVector<int64_t, 4> shape;
};

/// The operands that all accesses share. `AxisIndex` describes the indices.
struct AccessOperands {
  struct Index {
    Ref index = nullptr;
    Ref limit = nullptr;
    int64_t along = -1;
  };

  Ref source = nullptr;
  llvm::SmallVector<Index, 4> indices;
  Ref mask = nullptr;
};

/// A block that is filled before the op that will own it exists, and the values that it gives.
struct Body {
  mlir::Block *block = nullptr;
  Refs results;
};

class Emitter {
public:
  /// Starts a kernel in `module`.
  Emitter(mlir::Operation *module, const Sources &sources, Position position,
          const Specialization &specialization);
  ~Emitter();

  /// Later ops stand at `position`, inlined through `calls` (the outermost first).
  void locate(Position position, llvm::ArrayRef<Position> calls);

  Ref argument(std::string_view name, DType type, bool isDimension);
  Ref smCount();
  Ref tensor(std::string_view name, DType type, const Refs &extents, const TensorClass &facts);
  void assume(Ref condition);
  /// Later ops go into the grid. Gives its indices.
  Refs grid(const Refs &extents);

  Ref constant(Scalar value);
  Ref iota(const RefType &type);
  Ref map(Fn fn, const RefType &type, const Refs &inputs, bool fast);
  Ref callExtern(std::string_view name, int source, const RefType &type, const Refs &inputs);
  Ref mma(const RefType &type, Ref a, Ref b, Ref accumulator, bool fast);
  Ref broadcast(const RefType &type, Ref source);
  Ref reshape(const RefType &type, Ref source);
  Ref permute(const RefType &type, Ref source, llvm::ArrayRef<int64_t> order);
  Ref concat(const RefType &type, Ref left, Ref right, int64_t axis);
  Refs reduce(const Refs &inputs, const Refs &identities, int64_t axis, bool commutative,
              const Body &body);
  Refs scan(const Refs &inputs, const Refs &identities, int64_t axis, bool reverse,
            const Body &body);

  /// Reads a tensor or a tile.
  Ref read(const RefType &type, const AccessOperands &access, Ref pad);
  void store(const AccessOperands &access, Ref value);
  Ref atomic(std::string_view kind, const AccessOperands &access, Ref value, Ref expected);
  void print(llvm::ArrayRef<std::string> text, const Refs &values);
  void check(Ref condition, std::string_view message);

  /// A block that no op takes is dropped with the emitter.
  mlir::Block *newBlock();
  Ref addArgument(mlir::Block *block, const RefType &type);
  /// Later ops go to the end of `block`. Gives the block that they went to so far.
  mlir::Block *enter(mlir::Block *block);
  bool isEmpty(mlir::Block *block) const;
  /// Moves the ops of `block` to the current one.
  void splice(mlir::Block *block);

  Refs branch(Ref condition, const Body &thenBody, const Body &elseBody);
  /// The body's arguments are the index and the carried values. With `proceed`, the loop ends after
  /// a trip that leaves that false.
  Refs countedLoop(Ref begin, Ref end, Ref step, const Refs &initial, const Body &body,
                   Ref proceed);
  Refs whileLoop(const Refs &initial, const Body &test, Ref condition, const Body &body);

private:
  struct State;
  std::unique_ptr<State> state;
};

} // namespace tile::frontend
