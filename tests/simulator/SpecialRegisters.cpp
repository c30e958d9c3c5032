#include "tests/simulator/Cluster.h"
#include "tests/simulator/ProgramBuilder.h"

namespace tile::sim {

using Vector = Dim3 (*)(const Warp &, unsigned lane);
using Scalar = uint64_t (*)(const Warp &, unsigned lane);

static const std::pair<std::string_view, Vector> vectors[] = {
    {"%tid",
     [](const Warp &warp, unsigned lane) {
       return unflatten(warp.index * warpSize + lane, warp.cluster.launch.block);
     }},
    {"%ntid", [](const Warp &warp, unsigned) { return warp.cluster.launch.block; }},
    {"%ctaid", [](const Warp &warp, unsigned) { return warp.block.id; }},
    {"%nctaid", [](const Warp &warp, unsigned) { return warp.cluster.launch.grid; }},
    {"%clusterid", [](const Warp &warp, unsigned) { return warp.cluster.id; }},
    {"%nclusterid", [](const Warp &warp, unsigned) { return warp.cluster.launch.clusters(); }},
    {"%cluster_ctaid",
     [](const Warp &warp, unsigned) {
       return unflatten(warp.block.rank, warp.cluster.launch.cluster);
     }},
    {"%cluster_nctaid", [](const Warp &warp, unsigned) { return warp.cluster.launch.cluster; }},
};

static const std::pair<std::string_view, Scalar> scalars[] = {
    {"WARP_SZ", [](const Warp &, unsigned) -> uint64_t { return warpSize; }},
    {"%laneid", [](const Warp &, unsigned lane) -> uint64_t { return lane; }},
    {"%warpid", [](const Warp &warp, unsigned) -> uint64_t { return warp.index; }},
    {"%lanemask_eq", [](const Warp &, unsigned lane) -> uint64_t { return laneBit(lane); }},
    {"%lanemask_lt", [](const Warp &, unsigned lane) -> uint64_t { return ~(allLanes << lane); }},
    {"%lanemask_le", [](const Warp &, unsigned lane) -> uint64_t { return ~(~1u << lane); }},
    {"%lanemask_ge", [](const Warp &, unsigned lane) -> uint64_t { return allLanes << lane; }},
    {"%lanemask_gt", [](const Warp &, unsigned lane) -> uint64_t { return ~1u << lane; }},
    {"%cluster_ctarank", [](const Warp &warp, unsigned) -> uint64_t { return warp.block.rank; }},
    {"%cluster_nctarank",
     [](const Warp &warp, unsigned) { return warp.cluster.launch.cluster.count(); }},
    {"%nsmid", [](const Warp &warp, unsigned) -> uint64_t { return warp.cluster.launch.smCount; }},
    {"%smid",
     [](const Warp &warp, unsigned) -> uint64_t {
       return warp.block.id.x % warp.cluster.launch.smCount;
     }},
    {"%dynamic_smem_size",
     [](const Warp &warp, unsigned) -> uint64_t { return warp.cluster.launch.dynamicSharedBytes; }},
};

Program::Special findSpecialRegister(std::string_view name) {
  for (auto [known, compute] : scalars)
    if (name == known)
      return compute;
  constexpr std::pair<std::string_view, uint32_t Dim3::*> axes[] = {
      {".x", &Dim3::x}, {".y", &Dim3::y}, {".z", &Dim3::z}};
  for (auto [known, compute] : vectors)
    for (auto [suffix, axis] : axes)
      if (name.starts_with(known) && name.substr(known.size()) == suffix)
        return
            [compute, axis](const Warp &warp, unsigned lane) { return compute(warp, lane).*axis; };
  return nullptr;
}

} // namespace tile::sim
