// How one matrix product is dealt out to warps and instructions.
#pragma once

#include "compiler/target/Settings.h"

namespace tile {

struct MmaPlan {
  MmaUnit unit;
  DType operand;
  int64_t m, n, k;
  int64_t warpsM, warpsN;
  /// Columns of one instruction at the most. Its accumulators must all be in registers at once.
  int64_t widest;

  /// `chained` says that the kernel feeds computed tiles to products as their left operand. These
  /// stay in their registers only if each warp has whole rows.
  static MmaPlan choose(MmaOp op, int64_t warps, bool chained);
  static MmaPlan of(MmaStartOp op);

  /// Columns, and terms of the sum, that one instruction covers.
  int64_t stepN() const;
  int64_t stepK() const;
  /// Columns that one warp holds.
  int64_t warpColumns() const;
  int64_t paddedM() const;
  int64_t paddedN() const { return warpColumns() * warpsN; }
  int64_t paddedK() const { return llvm::alignTo(k, stepK()); }

  /// `wgmma` can transpose only 16-bit operands as it reads them.
  bool needsContiguousK() const { return unit == MmaUnit::Wgmma && !isHalf(operand); }

  Layout accumulatorLayout() const;
  /// Of the left operand in registers, `depth` deep.
  Layout leftLayout(int64_t depth) const;
  /// Of the right operand in registers, which `wgmma` never has.
  Layout rightLayout(int64_t depth) const;
};

/// The terms that the tensor core may sum in its reduced precision for fp8.
constexpr int64_t promotionDepth = 128;
bool needsPromotion(MmaOp op);

/// Whether `wgmma` can do the product, given warps in groups of four.
bool suitsWgmma(MmaOp op);

} // namespace tile
