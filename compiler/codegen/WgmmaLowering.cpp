// Products on the asynchronous tensor cores, which four warps drive together.
#include "compiler/codegen/Lowering.h"
#include "compiler/schedule/MmaPlan.h"

using namespace mlir;
using llvm::formatv;

namespace tile {
namespace {

/// An operand in shared memory, as `wgmma` is told of it.
struct Descriptor {
  /// `first` is where the warp group's part begins along the axis that is not summed.
  Descriptor(Emitter &e, Value matrix, int64_t summedAxis, Reg first)
      : type(cast<SharedType>(matrix.getType())), transposed(type.getInner() != summedAxis) {
    Reg offset = transposed ? e.times(e.quotient(first, type.getPanelWidth()), type.getPanelBytes())
                            : e.times(first, type.getSwizzle());
    // The low word has the address and, from bit 16, the distance between panels, in units of 16
    // bytes. An operand whose summed axis is contiguous stays in one panel for each instruction.
    int64_t betweenPanels = transposed ? type.getPanelBytes() / 16 : 1;
    Reg address = e.CreateAnd(e.add(e.scalar(matrix), offset), 0x3FFFF);
    low = e.add(e.quotient(address, 16), betweenPanels << 16);
  }

  /// Sets the register `name` for the part that begins at `position` of the other axis and at `k`
  /// of the summed one. `low` is the statement's operand of this `number`.
  std::string set(StringRef name, size_t number, int64_t position, int64_t k) const {
    auto [inner, outer] = transposed ? std::pair(position, k) : std::pair(k, position);
    int64_t width = type.getPanelWidth();
    int64_t offset = inner / width * type.getPanelBytes() + inner % width * type.getElementBytes() +
                     outer * type.getSwizzle();
    // The high word has the distance between periods of the swizzle and, from bit 30, its mode.
    uint64_t mode = type.getSwizzle() == 128 ? 1 : type.getSwizzle() == 64 ? 2 : 3;
    uint64_t high = mode << 30 | SharedType::swizzleRows * type.getSwizzle() / 16;
    return formatv("add.s32 low, ${0}, {1};\nmov.b64 {2}, {{low, {3}};\n", number, offset / 16,
                   name, high);
  }

  SharedType type;
  bool transposed;
  Reg low;
};

/// The accumulators of one instruction: 16 rows of each warp, by `stepN` columns.
struct Piece {
  int64_t row;
  int64_t column;
  SmallVector<int64_t> numbers;
};

SmallVector<llvm::Type *> typesOf(ArrayRef<Reg> values) {
  return llvm::map_to_vector(values, [](Reg value) { return value->getType(); });
}

/// The wait gives the accumulators back, or LLVM would see no reason to read them only after it.
/// It takes the left operands, or LLVM could put something else in their registers before it.
Regs waitFor(Emitter &e, int64_t pending, ArrayRef<Reg> values, ArrayRef<Reg> leftOperands = {}) {
  return e.ptx(formatv("wgmma.wait_group.sync.aligned {0};", pending), typesOf(values),
               leftOperands, nullptr, values);
}

class Wgmma {
public:
  Wgmma(Emitter &e, MmaStartOp op)
      : e(e), op(op), plan(MmaPlan::of(op)), layout(layoutOf(op.getType())),
        corner(e.threadOffsets(layout, Level::Warp)), right(e, op.getB(), 0, corner[1]) {
    Regs held = maskedLeftOperand(e, op);
    if (held.empty())
      left.emplace(e, op.getA(), 1, e.CreateAnd(corner[0], ~63U));
    for (const Coordinates &at : layout.registerOffsets()) {
      if (at[0] % 16 != 0 || at[1] % plan.stepN() != 0)
        continue;
      Piece &piece = pieces.emplace_back(at[0], at[1]);
      for (int64_t i = 0; i < plan.stepN() / 2; ++i)
        piece.numbers.push_back(
            layout.registerAt({at[0] + i / 2 % 2 * 8, at[1] + i / 4 * 8 + i % 2}));
      for (int64_t k = 0; !held.empty() && at[1] == 0 && k < plan.paddedK(); k += plan.stepK())
        fragments[{at[0], k}] = leftFragment(e, layoutOf(op.getA()), held, plan.operand, at[0], k);
    }
  }

  Regs start() {
    Regs sums = op.getAcc() ? e[op.getAcc()] : Regs(layout.registers());
    fence(op.getAcc() && !mayBeInFlight(op.getAcc()) ? sums : Regs());
    for (const Piece &piece : pieces) {
      Regs part;
      if (op.getAcc())
        part = llvm::map_to_vector<4>(piece.numbers, [&](int64_t number) { return sums[number]; });
      for (auto [number, sum] : llvm::zip(piece.numbers, issue(piece, 0, plan.paddedK(), part)))
        sums[number] = sum;
    }
    e.ptx("wgmma.commit_group.sync.aligned;");
    e.leftOperands[op] = leftWords();
    return sums;
  }

  /// One piece at a time, so that only one needs a second set of accumulators.
  Regs runPromoted() {
    Regs sums = op.getAcc() ? e[op.getAcc()] : Regs(layout.registers());
    for (int64_t begin = 0; begin < plan.paddedK(); begin += promotionDepth)
      for (const Piece &piece : pieces) {
        fence({});
        Regs part = issue(piece, begin, std::min(begin + promotionDepth, plan.paddedK()), {});
        e.ptx("wgmma.commit_group.sync.aligned;");
        Regs added;
        for (auto [number, value] : llvm::zip(piece.numbers, waitFor(e, 0, part)))
          added.push_back(sums[number] = sums[number] ? e.CreateFAdd(sums[number], value) : value);
        e.ptx("", added);
      }
    return sums;
  }

private:
  static bool mayBeInFlight(Value accumulator) {
    return isa<BlockArgument>(accumulator) || accumulator.getDefiningOp<MmaStartOp>();
  }

  /// Whatever computes a register that the tensor core reads must come before the fence. The left
  /// operand comes back as new values, which share no register with an equal accumulator.
  void fence(ArrayRef<Reg> sums) {
    Regs words = leftWords();
    words = e.ptx("wgmma.fence.sync.aligned;", typesOf(words), sums, nullptr, words);
    for (auto [index, entry] : llvm::enumerate(fragments))
      entry.second = Regs(ArrayRef(words).slice(4 * index, 4));
  }

  Regs leftWords() const {
    Regs words;
    for (const auto &entry : fragments)
      words.append(entry.second);
    return words;
  }

  /// The instructions for a stretch of the summed axis. Without `sums`, the first starts from zero.
  /// They are one statement, because LLVM spends long on the tied accumulators of each.
  Regs issue(const Piece &piece, int64_t begin, int64_t end, ArrayRef<Reg> sums) {
    bool isReal = isFloat(plan.operand);
    std::string options = isReal ? ", 1, 1" : "";
    if (isHalf(plan.operand) && left)
      options += left->transposed ? ", 1" : ", 0";
    if (isHalf(plan.operand))
      options += right.transposed ? ", 1" : ", 0";

    size_t count = piece.numbers.size();
    Regs operands = left ? Regs{right.low, left->low} : Regs{right.low};
    std::string text = "{\n.reg .b32 low;\n.reg .b64 left, right;\n";
    for (int64_t k = begin; k < end; k += plan.stepK()) {
      std::string leftText = left ? "left" : e.operandList(count + operands.size(), 4);
      if (left)
        text += left->set("left", count + 1, piece.row, k);
      else
        operands.append(fragments[{piece.row, k}]);
      text += right.set("right", count, piece.column, k);
      text +=
          formatv("wgmma.mma_async.sync.aligned.m64n{0}k{1}.{2}.{3}.{4} {5}, {6}, right, {7}{8};\n",
                  plan.stepN(), plan.stepK(), isReal ? "f32" : "s32", mmaTypeName(plan.operand),
                  mmaTypeName(dtypeOf(op.getB())), e.operandList(0, count), leftText,
                  k == begin && sums.empty() ? 0 : 1, options);
    }
    return e.ptx(text + "}", SmallVector<llvm::Type *>(count, e.typeOf(dtypeOf(op.getType()))),
                 operands, nullptr, sums);
  }

  Emitter &e;
  MmaStartOp op;
  MmaPlan plan;
  const Layout &layout;
  Regs corner;
  Descriptor right;
  std::optional<Descriptor> left;
  std::map<std::pair<int64_t, int64_t>, Regs> fragments;
  SmallVector<Piece> pieces;
};

} // namespace

Regs startWgmma(Emitter &e, MmaStartOp op) {
  Wgmma product(e, op);
  return op.getPromote() ? product.runPromoted() : product.start();
}

void lower(Emitter &e, MmaWaitOp op) {
  if (op.getNumResults() > 0 && op->getPrevNode()->getNumResults() > 0 &&
      !isa<MmaStartOp, scf::ForOp>(op->getPrevNode()))
    e.apart("bar.warp.sync 0xffffffff;");
  Regs values;
  Regs leftOperands;
  for (Value value : op.getValues()) {
    values.append(e[value]);
    leftOperands.append(e.leftOperands.lookup(value));
  }
  values = waitFor(e, op.getPending(), values, leftOperands);
  ArrayRef<Reg> rest = values;
  for (Value result : op.getResults()) {
    e.define(result, Regs(rest.take_front(layoutOf(result).registers())));
    rest = rest.drop_front(layoutOf(result).registers());
  }
}

} // namespace tile
