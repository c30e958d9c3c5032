#include "compiler/codegen/Emitter.h"
#include "compiler/layout/Scratch.h"

using llvm::ArrayRef;
using llvm::formatv;

namespace tile {
namespace {

const char *nameOf(Space space) {
  constexpr const char *names[] = {"global", "relaxed.cta.global", "shared", "shared::cluster"};
  return names[static_cast<int>(space)];
}

/// The instruction's suffix for an access of this many bytes.
std::string accessType(int64_t bytes) {
  return bytes > 4 ? formatv("v{0}.b32", bytes / 4).str() : formatv("b{0}", bytes * 8).str();
}

} // namespace

Reg Emitter::digitValue(const Digit &digit) {
  Reg index = digit.level == Level::Lane ? lane : digit.level == Level::Warp ? role.warp : block;
  int64_t count = digit.level == Level::Lane   ? warpSize
                  : digit.level == Level::Warp ? role.warps
                                               : settings.cluster();
  Reg high = quotient(index, digit.stride);
  return digit.stride * digit.size == count ? high : remainder(high, digit.size);
}

Regs Emitter::threadOffsets(const Layout &layout, Level from) {
  Regs offsets;
  for (int axis = 0; axis < layout.rank(); ++axis) {
    Reg offset = i32(0);
    int64_t weight = 1;
    for (const Digit &digit : layout.digits(axis)) {
      if (digit.level >= from)
        offset = add(offset, times(digitValue(digit), weight));
      weight *= digit.size;
    }
    offsets.push_back(offset);
  }
  return offsets;
}

// The owner is the thread in which all the hardware digits that the layout leaves unused are zero.
Reg Emitter::isOwner(const Layout &layout, Level highest) {
  Reg owner = getTrue();
  for (Digit whole : {Digit{Level::Lane, warpSize}, Digit{Level::Warp, role.warps},
                      Digit{Level::Block, settings.cluster()}}) {
    if (whole.level > highest || layout.count(whole.level) == whole.size)
      continue;
    Reg used = i32(0);
    for (int axis = 0; axis < layout.rank(); ++axis)
      for (const Digit &digit : layout.digits(axis))
        if (digit.level == whole.level)
          used = add(used, times(digitValue(digit), digit.stride));
    owner = both(owner, CreateICmpEQ(used, digitValue(whole)));
  }
  return owner;
}

Reg Emitter::isInside(const Layout &layout, ArrayRef<Reg> thread, const Coordinates &offsets,
                      ArrayRef<int64_t> shape) {
  Reg inside = getTrue();
  for (int axis = 0; axis < layout.rank(); ++axis) {
    int64_t room = shape[axis] - offsets[axis];
    if (layout.largestThreadOffset(axis) >= room)
      inside = both(inside, room > 0 ? less(thread[axis], i32(room)) : getFalse());
  }
  return inside;
}

Regs Emitter::load(Space space, Address address, DType type, Reg guard, ArrayRef<Reg> otherwise) {
  if (known(guard) == 0)
    return Regs(otherwise);
  Regs initial = pack(otherwise);
  llvm::SmallVector<llvm::Type *> words(initial.size(), initial[0]->getType());
  std::string text = formatv("ld.{0}.{1} {2}, [${3}+{4}];", nameOf(space),
                             accessType(otherwise.size() * byteWidth(type)),
                             dataOperands(0, words.size()), words.size(), address.offset);
  return unpack(ptx(text, words, address.base, guard, known(guard) ? Regs() : initial), type,
                otherwise.size());
}

void Emitter::store(Space space, Address address, ArrayRef<Reg> elements, Reg guard) {
  if (known(guard) == 0)
    return;
  int64_t bytes =
      elements.size() * llvm::divideCeil(elements[0]->getType()->getScalarSizeInBits(), 8);
  Regs operands = pack(elements);
  std::string text = formatv("st.{0}.{1} [${2}+{3}], {4};", nameOf(space), accessType(bytes),
                             operands.size(), address.offset, dataOperands(0, operands.size()));
  operands.push_back(address.base);
  ptx(text, operands, guard);
}

void Emitter::storeShared(Address address, ArrayRef<Reg> elements, Reg guard, bool everyBlock) {
  if (!everyBlock)
    return store(Space::Shared, address, elements, guard);
  joinCluster();
  for (int64_t rank = 0; rank < settings.cluster(); ++rank)
    store(Space::SharedCluster, {inBlock(address.base, i32(rank)), address.offset}, elements,
          guard);
}

Reg Emitter::clusterRank() { return purePtx("mov.u32 $0, %cluster_ctarank;", getInt32Ty(), {}); }

Reg Emitter::inBlock(Reg address, Reg rank) {
  return purePtx("mapa.shared::cluster.u32 $0, $1, $2;", getInt32Ty(), {address, rank});
}

void Emitter::joinCluster() {
  if (!hasJoined)
    return;
  ptx("barrier.cluster.wait.aligned;", {}, CreateNot(CreateLoad(getInt1Ty(), hasJoined)));
  CreateStore(getTrue(), hasJoined);
}

Reg Emitter::sharedOf(mlir::Operation *op) {
  return add(sharedBase, op->getAttrOfType<mlir::IntegerAttr>(offsetAttribute).getInt());
}

void Emitter::claimScratch(mlir::Operation *op, bool everyBlock) {
  if (!op->hasAttr(freshAttribute))
    barrier(everyBlock);
}

void Emitter::barrier(bool everyBlock) {
  if (everyBlock && settings.cluster() > 1) {
    joinCluster();
    ptx("barrier.cluster.arrive.aligned;");
    ptx("barrier.cluster.wait.aligned;");
  } else if (role.warps == 1) {
    syncWarp();
  } else {
    ptx(formatv("bar.sync {0}, {1};", role.barrier, role.warps * warpSize));
  }
}

Reg Emitter::shuffle(llvm::StringRef mode, Reg value, DType type, Reg lane) {
  std::optional<int64_t> fixed = known(lane);
  std::string text = llvm::formatv("shfl.sync.{0}.b32 $0, $1, {1}, 31, 0xffffffff;", mode,
                                   fixed ? std::to_string(*fixed) : "$2");
  Regs words = pack(value);
  for (Reg &word : words) {
    Regs inputs{CreateZExt(word, getInt32Ty())};
    if (!fixed)
      inputs.push_back(lane);
    word = CreateTrunc(ptx(text, getInt32Ty(), inputs)[0], word->getType());
  }
  return unpack(words, type, 1)[0];
}

// With a loop that never repeats: the grid has one axis, but ptxas cannot know.
void Emitter::apart(const llvm::Twine &text, ArrayRef<Reg> inputs) {
  ptx("{\n.reg .pred never;\n.reg .b32 height;\nmov.u32 height, %nctaid.y;\n"
      "setp.eq.u32 never, height, 2;\nagain:\n" +
          text + "\n@never bra.uni again;\n}",
      inputs);
}

Reg Emitter::elect() { return ptx("elect.sync _|$0, 0xffffffff;", getInt1Ty(), {})[0]; }

} // namespace tile
