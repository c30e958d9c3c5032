#include "compiler/schedule/EngineAccess.h"
#include "compiler/analysis/AccessFacts.h"
#include "compiler/target/Settings.h"

using namespace mlir;

namespace tile {

StringRef whyNotTma(AccessOp access, ScalarFacts &facts) {
  TensorOp tensor = tensorOf(access);
  if (!Settings(access).target().tma)
    return "the target has none";
  if (!tensor.getMappable())
    return "the tensor is empty, or its address or strides are not multiples of 16 bytes";
  if (!access->getParentOfType<KernelOp>().getNarrow())
    return "an extent needs more than 31 bits";
  if (tensor.getType().getRank() > 5)
    return "the tensor has more than 5 axes";
  if (access.getMask())
    return "the access has a mask";
  if (!hasOnlySpans(access) || shapeOf(access.getTileType()).size() != 2)
    return "the access is not two spans";
  if (contiguousAxis(access) < 0)
    return "neither span runs along the contiguous axis";
  if (alignedElements(access, facts) * byteWidth(dtypeOf(tensor.getType())) < vectorBytes)
    return "the contiguous span is not known to start at a multiple of 16 bytes";
  return {};
}

} // namespace tile
