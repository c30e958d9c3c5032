include "dialect/AccessOps.td"
include "dialect/ComputeOps.td"
include "dialect/KernelOps.td"
include "dialect/ShapeOps.td"
