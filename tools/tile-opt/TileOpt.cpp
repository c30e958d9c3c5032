// Runs the compiler's passes one at a time on the tile dialect's text.
#include "compiler/Compile.h"
#include "compiler/Passes.h"

#include "mlir/Pass/Pass.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"

using namespace mlir;
using namespace tile;

namespace {

struct PassEntry {
  LogicalResult (*run)(KernelOp);
  StringRef name;
  StringRef summary;
};

LogicalResult printPtx(KernelOp kernel) {
  llvm::outs() << generateCode(kernel, Emit::Ptx).code;
  return success();
}

#define TILE_PASS_ENTRY(function, name, summary) PassEntry{function, name, summary},
constexpr std::array passes{TILE_PASSES(TILE_PASS_ENTRY)
                                PassEntry{printPtx, "print-ptx", "Generate code, and print it"}};
#undef TILE_PASS_ENTRY

/// MLIR tells passes apart by their types.
template <size_t Index>
struct KernelPass : PassWrapper<KernelPass<Index>, OperationPass<KernelOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(KernelPass)

  StringRef getArgument() const override { return passes[Index].name; }
  StringRef getDescription() const override { return passes[Index].summary; }

  void runOnOperation() override {
    if (failed(passes[Index].run(this->getOperation())))
      this->signalPassFailure();
  }
};

template <size_t... Indices>
void registerPasses(std::index_sequence<Indices...>) {
  (PassRegistration<KernelPass<Indices>>(), ...);
}

} // namespace

int main(int argc, char **argv) {
  registerPasses(std::make_index_sequence<passes.size()>());
  DialectRegistry registry;
  registry.insert<TileDialect>();
  return asMainReturnCode(MlirOptMain(argc, argv, "The tile dialect's pass driver\n", registry));
}
