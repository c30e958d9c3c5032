// The functions of protocol/Fn.h on one element, with the same values.
#pragma once

#include "compiler/codegen/Emitter.h"

namespace tile {

/// Any function but the casts, on operands of `type`.
Reg emitFn(Emitter &e, Fn fn, DType type, llvm::ArrayRef<Reg> operands, bool fast);

/// Takes many elements, because the hardware narrows two at a time.
Regs emitCast(Emitter &e, llvm::ArrayRef<Reg> values, DType from, DType to);
inline Reg emitCast(Emitter &e, Reg value, DType from, DType to) {
  return emitCast(e, llvm::ArrayRef(value), from, to)[0];
}

Reg emitBitcast(Emitter &e, Reg value, DType to);

} // namespace tile
