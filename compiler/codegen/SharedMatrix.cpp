#include "compiler/codegen/SharedMatrix.h"
#include "compiler/codegen/Addressing.h"
#include "compiler/codegen/Lowering.h"

using namespace mlir;
using llvm::formatv;

namespace tile {
namespace {

/// Rows of an `ldmatrix` block. The swizzle repeats after as many.
constexpr int64_t blockRows = 8;

} // namespace

// The swizzle XORs bits 4 and up of the address with bits 7 and up. Whole periods of it go into the
// instruction's constant, so that only a few addresses need registers.
Address SharedMatrix::address(const Coordinates &offsets) {
  int64_t swizzle = type.getSwizzle();
  int64_t width = type.getPanelWidth();
  int64_t row = offsets[type.getOuter()];
  int64_t column = offsets[type.getInner()];
  Reg &known = addresses[{row % blockRows, column % width}];
  if (!known) {
    Reg rowBytes = e.times(e.add(origin[type.getOuter()], row % blockRows), swizzle);
    Reg inner = e.add(origin[type.getInner()], column % width);
    Reg twist = e.times(e.remainder(e.quotient(rowBytes, 128), swizzle / vectorBytes), vectorBytes);
    Reg within = e.CreateXor(e.times(e.remainder(inner, width), type.getElementBytes()), twist);
    Reg panel = e.times(e.quotient(inner, width), type.getPanelBytes());
    known = e.add(base, e.add(e.add(panel, rowBytes), within));
  }
  return {known, (row - row % blockRows) * swizzle + column / width * type.getPanelBytes()};
}

SharedMatrix SharedMatrix::shifted(ArrayRef<Reg> by) {
  return {e, type, base, {e.add(origin[0], by[0]), e.add(origin[1], by[1])}};
}

int64_t SharedMatrix::vectorWidth(const Layout &layout, int64_t extent) {
  return std::gcd(std::gcd(layout.contiguous(type.getInner()), extent),
                  vectorBytes / type.getElementBytes());
}

std::vector<SharedMatrix::Blocks> SharedMatrix::blocksOf(const Layout &layout,
                                                         const Coordinates &corner) {
  int64_t perWord = 4 / type.getElementBytes();
  // A thread's word runs along one axis, and groups of four lanes go down the other.
  auto runsAlong = [&](int64_t axis) {
    return perWord > 0 && layout.startsWith(axis, {{Level::Register, perWord}, {Level::Lane, 4}}) &&
           layout.startsWith(1 - axis, {{Level::Lane, blockRows, 4}});
  };
  bool transposed = perWord == 2 && runsAlong(type.getOuter());
  int64_t wordAxis = transposed ? type.getOuter() : type.getInner();
  for (int axis : {0, 1})
    if (!runsAlong(wordAxis) || corner[axis] + layout.paddedExtent(axis) > type.getExtent(axis))
      return {};

  std::vector<Coordinates> corners = layout.registerOffsets();
  llvm::erase_if(corners, [&](const Coordinates &at) { return at[wordAxis] % perWord != 0; });
  // `mma.sync` wants the words of a fragment in neighbouring registers, two down and then across.
  int64_t pair = 2 * (wordAxis == 0 ? 4 * perWord : blockRows);
  std::ranges::sort(corners, {},
                    [&](const Coordinates &at) { return std::tuple(at[0] / pair, at[1], at[0]); });

  Regs warp = e.threadOffsets(layout, Level::Warp);
  warp[type.getOuter()] = e.add(warp[type.getOuter()], e.remainder(e.lane, blockRows));
  std::map<std::vector<Coordinates>, SharedMatrix> patterns;
  std::vector<Blocks> list;
  for (ArrayRef<Coordinates> rest = corners; !rest.empty();) {
    ArrayRef<Coordinates> group =
        rest.take_front(std::min<size_t>(llvm::bit_floor(rest.size()), 4));
    rest = rest.drop_front(group.size());
    Coordinates first = group[0];
    for (const Coordinates &at : group)
      first = {std::min(first[0], at[0]), std::min(first[1], at[1])};
    Blocks blocks;
    std::vector<Coordinates> pattern;
    for (const Coordinates &at : group) {
      pattern.push_back({at[0] - first[0], at[1] - first[1]});
      blocks.words.push_back(llvm::map_to_vector<4>(
          neighbours(at, wordAxis, perWord), [&](auto &one) { return layout.registerAt(one); }));
    }
    if (!patterns.contains(pattern)) {
      // Each eight lanes give the addresses of one block's rows.
      Reg block = e.remainder(e.quotient(e.lane, blockRows), group.size());
      Regs shift = warp;
      for (int axis : {0, 1})
        for (auto [index, at] : llvm::enumerate(pattern))
          shift[axis] = e.add(shift[axis], e.choose(e.CreateICmpEQ(block, e.i32(index)),
                                                    e.i32(at[axis]), e.i32(0)));
      patterns.emplace(pattern, shifted(shift));
    }
    blocks.address = patterns.at(pattern).address({corner[0] + first[0], corner[1] + first[1]});
    blocks.suffix =
        formatv(".sync.aligned.m8n8.x{0}{1}.shared.b16", group.size(), transposed ? ".trans" : "");
    list.push_back(std::move(blocks));
  }
  return list;
}

Regs SharedMatrix::read(const Layout &layout, const Coordinates &corner) {
  DType dtype = dtypeOf(type);
  Regs values(layout.registers());
  std::vector<Blocks> list = blocksOf(layout, corner);
  for (const Blocks &blocks : list) {
    size_t count = blocks.words.size();
    Regs words = e.ptx(formatv("ldmatrix{0} {1}, [${2}+{3}];", blocks.suffix,
                               e.operandList(0, count), count, blocks.address.offset),
                       SmallVector<llvm::Type *>(count, e.getInt32Ty()), blocks.address.base);
    for (auto [word, numbers] : llvm::zip(words, blocks.words))
      for (auto [number, value] : llvm::zip(numbers, e.unpack(word, dtype, numbers.size())))
        values[number] = value;
  }
  if (!list.empty())
    return values;

  int64_t inner = type.getInner();
  Regs thread = e.threadOffsets(layout);
  SharedMatrix own = shifted(thread);
  Regs zeros(vectorWidth(layout, corner[inner]), e.zero(dtype));
  for (const Coordinates &offsets : layout.registerOffsets()) {
    if (offsets[inner] % zeros.size() != 0)
      continue;
    Coordinates at{corner[0] + offsets[0], corner[1] + offsets[1]};
    Reg inside = e.isInside(layout, thread, at, {type.getRows(), type.getColumns()});
    for (auto [one, value] :
         llvm::zip(neighbours(offsets, inner, zeros.size()),
                   e.load(Space::Shared, own.address(at), dtype, inside, zeros)))
      values[layout.registerAt(one)] = value;
  }
  return values;
}

void SharedMatrix::write(const Layout &layout, ArrayRef<int64_t> shape, ArrayRef<Reg> values,
                         Reg owner) {
  bool unpadded = layout.paddedExtent(0) == shape[0] && layout.paddedExtent(1) == shape[1];
  std::vector<Blocks> list =
      e.target.wgmma && unpadded ? blocksOf(layout, {0, 0}) : std::vector<Blocks>();
  for (const Blocks &blocks : list) {
    Regs operands{blocks.address.base};
    for (ArrayRef<int64_t> numbers : blocks.words)
      operands.append(e.pack(llvm::map_to_vector(numbers, [&](int64_t n) { return values[n]; })));
    // Such a layout uses every lane, so a warp's lanes agree about the guard.
    e.ptx(formatv("stmatrix{0} [$0+{1}], {2};", blocks.suffix, blocks.address.offset,
                  e.operandList(1, blocks.words.size())),
          operands, owner);
  }
  if (!list.empty())
    return;

  int64_t inner = type.getInner();
  int64_t width = vectorWidth(layout, shape[inner]);
  Regs thread = e.threadOffsets(layout);
  SharedMatrix own = shifted(thread);
  for (const Coordinates &offsets : layout.registerOffsets())
    if (offsets[inner] % width == 0)
      e.store(Space::Shared, own.address(offsets),
              llvm::map_to_vector(neighbours(offsets, inner, width),
                                  [&](auto &one) { return values[layout.registerAt(one)]; }),
              e.both(owner, e.isInside(layout, thread, offsets, shape)));
}

void lower(Emitter &e, ToSharedOp op) {
  SharedType type = op.getType();
  ArrayRef<int64_t> shape = shapeOf(op.getSource());
  e.define(op, {e.sharedOf(op)});
  e.claimScratch(op, /*everyBlock=*/false);
  if (shape[0] != type.getRows() || shape[1] != type.getColumns()) {
    Reg thread = e.add(e.times(e.role.warp, warpSize), e.lane);
    e.countUp(e.times(thread, vectorBytes), e.i32(type.getBytes()),
              e.role.warps * warpSize * vectorBytes, [&](Reg offset) {
                e.store(Space::Shared, {e.add(e.scalar(op), offset)}, Regs(4, e.i32(0)),
                        e.getTrue());
              });
    e.barrier();
  }
  const Layout &layout = layoutOf(op.getSource());
  SharedMatrix(e, op).write(layout, shape, e[op.getSource()], e.isOwner(layout));
  if (e.target.wgmma)
    e.fenceAsyncProxy();
  e.barrier();
}

void lower(Emitter &e, FromSharedOp op) {
  e.define(op, SharedMatrix(e, op.getSource()).read(layoutOf(op.getType())));
}

void lower(Emitter &e, TransposeSharedOp op) { e.define(op, e[op.getSource()]); }

} // namespace tile
