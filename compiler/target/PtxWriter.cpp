#include "compiler/target/PtxWriter.h"

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/OptBisect.h"
#include "llvm/Linker/Linker.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

#include <mutex>

using namespace llvm;

namespace tile {
namespace {

alignas(4) constexpr unsigned char libdevice[] = {
#embed TILE_LIBDEVICE
};

/// Skips the back end's passes on addresses, and those that tidy up after them. Addresses are
/// already as the instructions want them, and the passes take quadratic time on long blocks.
struct AddressPassesOff : OptPassGate {
  bool isEnabled() const override { return true; }
  bool shouldRunPass(StringRef name, StringRef) const override {
    return !is_contained({"slsr", "nary-reassociate", "separate-const-offset-from-gep",
                          "load-store-vectorizer", "Loop Strength Reduction", "early-cse"},
                         name);
  }
};

bool usesLibdevice(const Module &module) {
  return any_of(module, [](const Function &f) { return f.getName().starts_with("__nv_"); });
}

void linkLibdevice(Module &module) {
  StringRef bytes(reinterpret_cast<const char *>(libdevice), sizeof libdevice);
  std::unique_ptr<Module> library =
      cantFail(getLazyBitcodeModule(MemoryBufferRef(bytes, "libdevice"), module.getContext()));
  library->setTargetTriple(module.getTargetTriple());
  library->setDataLayout(module.getDataLayout());
  Linker::linkModules(module, std::move(library), Linker::LinkOnlyNeeded);
  // A call in a loop would make ptxas serialise every wgmma.
  for (Function &function : module)
    if (!function.isDeclaration() && function.getCallingConv() != CallingConv::PTX_Kernel) {
      function.setLinkage(GlobalValue::InternalLinkage);
      function.removeFnAttr(Attribute::NoInline);
      function.addFnAttr(Attribute::AlwaysInline);
    }
}

} // namespace

PtxWriter::PtxWriter(const Target &target) {
  static std::once_flag initialised;
  std::call_once(initialised, [] {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
    // CodeGenPrepare starts over after many of its rewrites, unless it deems the function huge.
    if (cl::Option *leastHuge = cl::getRegisteredOptions().lookup("cgpp-huge-func"))
      leastHuge->addOccurrence(0, "", "0");
  });
  Triple triple("nvptx64-nvidia-cuda");
  std::string error;
  TargetOptions options;
  options.MCOptions.AsmVerbose = false;
  machine.reset(TargetRegistry::lookupTarget(triple, error)
                    ->createTargetMachine(triple, target.name,
                                          "+ptx" + std::to_string(target.ptxVersion), options,
                                          std::nullopt, std::nullopt, CodeGenOptLevel::Less));
}

PtxWriter::~PtxWriter() = default;

std::unique_ptr<Module> PtxWriter::newModule(LLVMContext &context) const {
  auto module = std::make_unique<Module>("kernel", context);
  module->setTargetTriple(machine->getTargetTriple());
  module->setDataLayout(machine->createDataLayout());
  return module;
}

void PtxWriter::optimise(Module &module) const {
  std::string pipeline;
  if (usesLibdevice(module)) {
    linkLibdevice(module);
    pipeline = "nvvm-reflect,function(simplifycfg),always-inline,globaldce,";
  }
  pipeline += "function(sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,early-cse,adce)";

  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager callGraph;
  ModuleAnalysisManager modules;
  PassBuilder builder(machine.get());
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(callGraph);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, callGraph, modules);
  ModulePassManager passes;
  cantFail(builder.parsePassPipeline(passes, pipeline));
  passes.run(module, modules);
}

std::string PtxWriter::write(Module &module) const {
  static AddressPassesOff gate;
  module.getContext().setOptPassGate(gate);
  SmallString<0> text;
  raw_svector_ostream stream(text);
  {
    legacy::PassManager passes;
    machine->addPassesToEmitFile(passes, stream, nullptr, CodeGenFileType::AssemblyFile);
    passes.run(module);
  }
  return std::string(text);
}

} // namespace tile
