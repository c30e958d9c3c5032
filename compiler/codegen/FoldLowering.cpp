// Reductions and scans take an axis apart one digit at a time. A register digit is folded within
// the thread, a lane digit by shuffles, and a warp or block digit through shared memory. After each
// step, all who held a value of that digit hold the total, so the digit leaves the layout.
//
// A scan also keeps, at each step, the fold of the values before each one. Joining these from the
// last step back to the first gives the fold of everything before each element.
#include "compiler/codegen/Lowering.h"
#include "compiler/layout/FoldPlan.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace tile {
namespace {

/// One element of every input.
using Tuple = Regs;
/// One for each register.
using Tuples = std::vector<Tuple>;

struct Step {
  Tuples totals;
  /// For each value that went in, the fold of those before it. Only for scans.
  Tuples before;
  /// For each value that went in, the total that it went into.
  std::vector<size_t> totalOf;
};

class Folder {
public:
  template <typename FoldOp>
  Folder(Emitter &e, FoldOp op, bool commutative, bool reverse)
      : e(e), op(op), axis(op.getAxis()), commutative(commutative), reverse(reverse),
        scans(isa<ScanOp>(op)), layout(layoutOf(op.getInputs()[0])) {
    for (Value value : op.getIdentities())
      identity.push_back(e.scalar(value));
    Shape shape(layout.rank(), INT32_MAX);
    shape[axis] = shapeOf(op.getInputs()[0])[axis];
    Regs thread = e.threadOffsets(layout);
    for (auto [number, offsets] : llvm::enumerate(layout.registerOffsets())) {
      Tuple element;
      for (Value input : op.getInputs())
        element.push_back(e[input][number]);
      inputs.push_back(choose(e.isInside(layout, thread, offsets, shape), element, identity));
    }
  }

  void run() {
    Tuples values = inputs;
    std::vector<Step> steps;
    while (!layout.digits(axis).empty()) {
      int index = nextFoldDigit(layout, axis, commutative);
      Digit digit = layout.digits(axis)[index];
      // A multiply fused into one thread's copy of a total would make the copies differ.
      llvm::SaveAndRestore fusing(e.mayFuse, digit.level == Level::Register);
      steps.push_back(digit.level == Level::Register ? foldRegisters(values, index)
                      : digit.level == Level::Lane   ? foldLanes(values, digit)
                                                     : foldThroughMemory(values, index));
      values = steps.back().totals;
      layout = layout.withoutDigit(axis, index);
    }
    if (scans)
      values = prefixes(steps);
    for (auto [index, result] : llvm::enumerate(op->getResults()))
      e.define(result, llvm::map_to_vector<4>(values, [&](Tuple &tuple) { return tuple[index]; }));
  }

private:
  Tuple combine(const Tuple &left, const Tuple &right) {
    if (left == identity || right == identity)
      return left == identity ? right : left;
    Block &body = op->getRegion(0).front();
    for (auto [argument, value] :
         llvm::zip(body.getArguments(), llvm::concat<const Reg>(left, right)))
      e.define(argument, {value});
    lowerBlock(e, body);
    return llvm::map_to_vector<4>(body.getTerminator()->getOperands(),
                                  [&](Value value) { return e.scalar(value); });
  }

  Tuple choose(Reg condition, const Tuple &then, const Tuple &otherwise) {
    Tuple result;
    for (auto [first, second] : llvm::zip(then, otherwise))
      result.push_back(e.choose(condition, first, second));
    return result;
  }

  /// In pairs, which is more accurate than one long chain and keeps the pipeline full.
  Tuple foldTree(ArrayRef<Tuple> values) {
    if (values.size() == 1)
      return values[0];
    Tuple left = foldTree(values.take_front(values.size() / 2));
    return combine(left, foldTree(values.drop_front(values.size() / 2)));
  }

  /// The values of a digit in the order that they are folded.
  SmallVector<int64_t> order(int64_t size) const {
    auto values = llvm::to_vector(llvm::seq(size));
    if (reverse)
      std::ranges::reverse(values);
    return values;
  }

  Step foldRegisters(const Tuples &values, int index) {
    int64_t size = layout.digits(axis)[index].size;
    int64_t stride = layout.registerStride(axis, index);
    Step step{{}, Tuples(values.size()), std::vector<size_t>(values.size())};
    for (size_t group = 0; group < values.size() / size; ++group) {
      Tuples members;
      Tuple running = identity;
      for (int64_t value : order(size)) {
        size_t number = (group / stride * size + value) * stride + group % stride;
        members.push_back(values[number]);
        step.before[number] = running;
        step.totalOf[number] = group;
        if (scans)
          running = combine(running, values[number]);
      }
      step.totals.push_back(scans ? running : foldTree(members));
    }
    return step;
  }

  Tuple fromLane(const Tuple &own, int64_t distance) {
    Tuple other;
    for (auto [value, type] : llvm::zip(own, op->getResultTypes()))
      other.push_back(e.shuffle("bfly", value, dtypeOf(type), e.i32(distance)));
    return other;
  }

  static Step sameRegisters(const Tuples &values, const Tuple &identity) {
    Step step{values, Tuples(values.size(), identity), std::vector<size_t>(values.size())};
    std::iota(step.totalOf.begin(), step.totalOf.end(), 0);
    return step;
  }

  Step foldLanes(const Tuples &values, const Digit &digit) {
    Step step = sameRegisters(values, identity);
    for (int64_t distance = digit.stride; distance < digit.stride * digit.size; distance *= 2) {
      Reg isLater = e.CreateICmpEQ(e.CreateAnd(e.lane, distance), e.i32(reverse ? 0 : distance));
      for (auto [total, before] : llvm::zip(step.totals, step.before)) {
        Tuple other = fromLane(total, distance);
        if (scans)
          before = choose(isLater, combine(other, before), before);
        total = commutative ? combine(total, other)
                            : combine(choose(isLater, other, total), choose(isLater, total, other));
      }
    }
    return step;
  }

  Step foldThroughMemory(const Tuples &values, int index) {
    Digit digit = layout.digits(axis)[index];
    bool everyBlock = digit.level == Level::Block;
    // Each element of what remains has a row of slots, one for each value of the digit.
    Layout rest = layout.withoutDigit(axis, index);
    auto rowOf = [&](auto coordinates, auto accumulate, auto row) {
      for (int other = 0; other < rest.rank(); ++other)
        row = accumulate(row, rest.paddedExtent(other), coordinates[other]);
      return row;
    };
    Reg threadRow = rowOf(
        e.threadOffsets(rest),
        [&](Reg row, int64_t extent, Reg at) { return e.add(e.times(row, extent), at); }, e.i32(0));
    std::vector<int64_t> rows;
    for (const Coordinates &offsets : rest.registerOffsets())
      rows.push_back(rowOf(
          offsets, [](int64_t row, int64_t extent, int64_t at) { return row * extent + at; },
          int64_t{0}));

    if (scratchUsed == 0)
      e.claimScratch(op, layout.count(Level::Block) > 1);
    Reg own = e.digitValue(digit);
    Reg owner = e.isOwner(layout, everyBlock ? Level::Block : Level::Warp);
    std::optional<Mailbox> mailbox = everyBlock ? mailboxOf(op) : std::nullopt;
    Reg counter = mailbox ? e.add(e.sharedOf(op), mailbox->offset) : nullptr;
    if (mailbox)
      e.joinCluster();
    Regs bases;
    for (auto [input, type] : llvm::enumerate(op->getResultTypes())) {
      int64_t bytes = byteWidth(dtypeOf(type));
      bases.push_back(
          e.add(e.add(e.sharedOf(op), scratchUsed), e.times(threadRow, digit.size * bytes)));
      Reg slot = e.add(bases.back(), e.times(own, bytes));
      for (auto [row, value] : llvm::zip(rows, values))
        if (Address address{slot, row * digit.size * bytes}; mailbox)
          post(e, address, value[input], owner, counter);
        else
          e.storeShared(address, value[input], owner, everyBlock);
      scratchUsed += exchangeBytes(layout, dtypeOf(type));
    }
    if (mailbox)
      awaitPosts(e, counter, mailbox->bytes);
    else
      e.barrier(everyBlock);

    Step step = sameRegisters(values, identity);
    for (auto [row, total, before] : llvm::zip(rows, step.totals, step.before)) {
      Tuples members = readRow(bases, row, digit.size);
      total = scans ? identity : foldTree(members);
      for (int64_t value : order(scans ? digit.size : 0)) {
        before = choose(e.CreateICmpEQ(own, e.i32(value)), total, before);
        total = combine(total, members[value]);
      }
    }
    return step;
  }

  Tuples readRow(ArrayRef<Reg> bases, int64_t row, int64_t size) {
    Tuples members(size);
    for (auto [base, tile] : llvm::zip(bases, op->getResultTypes())) {
      DType type = dtypeOf(tile);
      Regs zeros(std::gcd(size, vectorBytes / byteWidth(type)), e.zero(type));
      for (int64_t next = 0; next < size;)
        for (Reg value : e.load(Space::Shared, {base, (row * size + next) * byteWidth(type)}, type,
                                e.getTrue(), zeros))
          members[next++].push_back(value);
    }
    return members;
  }

  Tuples prefixes(ArrayRef<Step> steps) {
    Tuples before(inputs.size(), identity);
    for (const Step &step : llvm::reverse(steps)) {
      Tuples finer;
      for (auto [total, local] : llvm::zip(step.totalOf, step.before))
        finer.push_back(combine(before[total], local));
      before = std::move(finer);
    }
    for (auto [prefix, input] : llvm::zip(before, inputs))
      prefix = combine(prefix, input);
    return before;
  }

  Emitter &e;
  Operation *op;
  int axis;
  bool commutative;
  bool reverse;
  bool scans;
  Layout layout;
  Tuple identity;
  Tuples inputs;
  int64_t scratchUsed = 0;
};

} // namespace

void lower(Emitter &e, ReduceOp op) { Folder(e, op, op.getCommutative(), false).run(); }

void lower(Emitter &e, ScanOp op) { Folder(e, op, false, op.getReverse()).run(); }

} // namespace tile
