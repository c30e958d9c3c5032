// From PTX to machine code, by a toolkit's ptxas.
#pragma once

#include "runtime/cache/Records.h"
#include "runtime/cuda/Target.h"

namespace tile::rt {

/// Gives `code` a cubin, if there is a ptxas that knows the PTX and the GPU and whose output the
/// driver can load. Otherwise the driver assembles the PTX as it loads it. `choice` is
/// `Settings::assembler`.
///
/// nvJitLink and the driver's linker are of no use here: they assemble for separate linking, and
/// then ptxas drops `setmaxnreg` (its message C7504), on which warp specialisation depends.
void assemble(Code &code, const Target &target, const std::string &choice);

} // namespace tile::rt
