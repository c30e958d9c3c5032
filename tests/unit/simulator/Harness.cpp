#include "tests/unit/simulator/Harness.h"

#include <cstring>

namespace tile::sim {

static constexpr const char *header = R"(
.extern .shared .align 1024 .b8 dynamic[];
.visible .entry k(.param .align 64 .b8 mapParam[128], .param .u64 inParam, .param .u64 outParam))";

static constexpr const char *prologue = R"({
  .reg .b32 %r<64>, tid, rank, sh, mySh, scratch, threads;
  .reg .b64 %rd<16>, in, out, myIn, myOut, map;
  .reg .b16 %h<8>;
  .reg .pred %p<8>, first;
  mov.u32 tid, %tid.x;
  setp.eq.u32 first, tid, 0;
  mov.u32 sh, dynamic;
  shr.u32 rank, sh, 24;
  mad.lo.u32 mySh, tid, 4, sh;
  ld.param.u64 in, [inParam];
  ld.param.u64 out, [outParam];
  mad.wide.u32 myIn, tid, 4, in;
  mov.u32 scratch, %ctaid.x;
  mov.u32 threads, %ntid.x;
  mad.lo.u32 scratch, scratch, threads, tid;
  mad.wide.u32 myOut, scratch, 4, out;
  mov.u64 map, mapParam;
  cvta.param.u64 map, map;
)";

std::span<uint32_t> Simulator::allocate(bool counting) {
  std::span buffer(reinterpret_cast<uint32_t *>(memory.allocate(words * 4)), words);
  for (size_t i = 0; i < words; ++i)
    buffer[i] = counting ? i : 0;
  return buffer;
}

std::string Simulator::run(const std::string &body) {
  std::string ptx = ".version 8.7\n.target " + target + "\n.address_size 64\n" + declarations +
                    header + directives + prologue + body + "\n  ret;\n}\n";
  uint8_t parameters[144] = {};
  uint32_t *pointers[] = {input.data(), output.data()};
  std::memcpy(parameters, &tensorMap, sizeof tensorMap);
  std::memcpy(parameters + 128, static_cast<void *>(pointers), sizeof pointers);
  Launch bound = launch;
  bound.parameters = parameters;
  try {
    Module module(ptx, memory);
    cycles = sim::run(*module.findKernel("k"), bound, memory);
    return "";
  } catch (const Error &error) {
    return error.what();
  }
}

testing::AssertionResult Simulator::faults(const std::string &body, const std::string &part) {
  std::string error = run(body);
  if (error.find(part) != std::string::npos)
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << (error.empty() ? "it ran" : error);
}

testing::AssertionResult Simulator::needs(const std::string &body, const std::string &dropped,
                                          const std::string &part) {
  testing::AssertionResult without =
      faults(std::string(body).erase(body.find(dropped), dropped.size()), part);
  if (!without)
    return without << " (without '" << dropped << "')";
  // The whole body runs last, so that the caller can check its output.
  std::string error = run(body);
  return error.empty() ? testing::AssertionSuccess() : testing::AssertionFailure() << error;
}

std::string Simulator::waitFor(const std::string &address, int parity) {
  return concat("{ .reg .pred done; again: mbarrier.try_wait.parity.shared.b64 done, [", address,
                "], ", parity, "; @!done bra again; }\n");
}

std::string Simulator::initialize(const std::string &address, int count) {
  return concat("@first mbarrier.init.shared.b64 [", address, "], ", count, "; bar.sync 0;\n");
}

} // namespace tile::sim
