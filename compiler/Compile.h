// The way of one kernel from the tile dialect to PTX.
#pragma once

#include "compiler/frontend/Diagnostics.h"
#include "dialect/Ops.h"
#include "protocol/Artifact.h"

namespace tile {

/// Why the compiler cannot take these knobs; empty if it can.
std::string checkKnobs(const Knobs &knobs);

/// Gives nothing, and says why in `diagnostics`, if this configuration does not fit the target. The
/// architecture and the knobs must be valid.
std::optional<Artifact> compile(KernelOp kernel, const CompileRequest &request,
                                Diagnostics &diagnostics);

/// Of a kernel that has been through every pass.
Artifact generateCode(KernelOp kernel, Emit emit);

} // namespace tile
