// The kernel's function: its parameters, and what every thread does first and last.
#include "compiler/codegen/Codegen.h"
#include "compiler/codegen/LineTable.h"
#include "compiler/codegen/Lowering.h"
#include "compiler/codegen/TensorMaps.h"
#include "compiler/layout/RingMemory.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/IntrinsicsNVPTX.h"

using namespace mlir;

namespace tile {
namespace {

using Kind = KernelArgument::Kind;

constexpr int sharedAddressSpace = 3;
constexpr int tensorMapBytes = 128;
constexpr int tensorMapAlignment = 64;

/// The function's parameters, and the op that each one serves.
class Parameters {
public:
  Parameters(Emitter &e, KernelOp kernel) : e(e) {
    // Tensor maps go first, where their alignment wastes nothing.
    kernel.walk([&](AccessOp copy) {
      if (isa<CopyOutOp>(copy) || (isa<CopyInOp>(copy) && ringOf(cast<CopyInOp>(*copy)).getTma()))
        addTensorMap(copy);
    });
    for (TensorOp tensor : kernel.getOps<TensorOp>()) {
      firstOf[tensor] = add({Kind::Address, tensor.getName().str()}, e.getInt64Ty());
      for (int axis = 0; axis < tensor.getType().getRank(); ++axis)
        if (axis != static_cast<int64_t>(tensor.getUnitAxis()))
          add({Kind::Stride, tensor.getName().str(), axis}, e.getInt64Ty());
    }
    for (ArgumentOp argument : kernel.getOps<ArgumentOp>())
      firstOf[argument] = add({Kind::Value, argument.getName().str()},
                              e.getIntNTy(8 * byteWidth(dtypeOf(argument.getType()))));
  }

  llvm::Function *declare(StringRef symbol) {
    auto *function = llvm::Function::Create(llvm::FunctionType::get(e.getVoidTy(), types, false),
                                            llvm::Function::ExternalLinkage, symbol, e.module);
    for (llvm::Argument &argument : function->args()) {
      if (arguments[argument.getArgNo()].kind != Kind::TensorMap)
        continue;
      // Without all three, LLVM copies the map to the stack, where the engine cannot read it.
      llvm::AttrBuilder attributes(e.getContext());
      attributes.addByValAttr(llvm::ArrayType::get(e.getInt8Ty(), tensorMapBytes))
          .addAlignmentAttr(tensorMapAlignment)
          .addAttribute("nvvm.grid_constant");
      argument.addAttrs(attributes);
    }
    return function;
  }

  void bind(llvm::Function *function) {
    for (auto [op, first] : firstOf) {
      Reg value = function->getArg(first);
      if (auto tensor = dyn_cast<TensorOp>(op))
        bindTensor(tensor, function, first);
      else if (auto argument = dyn_cast<ArgumentOp>(op))
        bindScalar(argument, value);
      else
        e.tensorMaps[op] = value;
    }
  }

  std::vector<KernelArgument> arguments;

private:
  unsigned add(KernelArgument argument, llvm::Type *type) {
    arguments.push_back(std::move(argument));
    types.push_back(type);
    return types.size() - 1;
  }

  void addTensorMap(AccessOp copy) {
    KernelArgument wanted{Kind::TensorMap, tensorOf(copy).getName().str(), 0, planTensorMap(copy)};
    auto same = llvm::find_if(arguments, [&](const KernelArgument &other) {
      return other.name == wanted.name && other.map.axes == wanted.map.axes &&
             other.map.box == wanted.map.box;
    });
    firstOf[copy] = same != arguments.end() ? same - arguments.begin() : add(wanted, e.getPtrTy());
  }

  void bindTensor(TensorOp tensor, llvm::Function *function, unsigned next) {
    Regs parts{function->getArg(next++)};
    for (int64_t axis = 0; axis < tensor.getType().getRank(); ++axis) {
      bool isUnit = axis == static_cast<int64_t>(tensor.getUnitAxis());
      parts.push_back(e.times(isUnit ? e.i64(1) : function->getArg(next++),
                              byteWidth(dtypeOf(tensor.getType()))));
    }
    e.define(tensor, parts);
  }

  void bindScalar(ArgumentOp op, Reg bits) {
    DType type = dtypeOf(op.getType());
    // Tells LLVM that a narrow dimension's upper half is zero.
    if (type == DType::I64 && e.facts.range(op).within(0, INT32_MAX))
      bits = e.CreateAnd(bits, INT32_MAX);
    e.define(op, {type == DType::Bool ? e.CreateIsNotNull(bits)
                                      : e.CreateBitCast(bits, e.typeOf(type))});
  }

  Emitter &e;
  SmallVector<llvm::Type *> types;
  llvm::MapVector<Operation *, unsigned> firstOf;
};

/// A name that PTX accepts, and that none of its own words or of libdevice's can equal.
std::string symbolFor(StringRef entry) {
  std::string symbol = "tile_" + entry.str();
  std::ranges::replace_if(symbol, [](char letter) { return !llvm::isAlnum(letter); }, '_');
  return symbol;
}

void identifyThread(Emitter &e) {
  Reg thread = e.CreateIntrinsic(llvm::Intrinsic::nvvm_read_ptx_sreg_tid_x, {});
  e.lane = e.remainder(thread, warpSize);
  // The shuffle shows ptxas that the value is the same across the warp.
  Reg warp = e.shuffle("idx", e.quotient(thread, warpSize), DType::U32, e.i32(0));
  bool hasTeams = e.settings.teams() > 1;
  e.team = hasTeams ? warp : e.i32(0);
  e.role = {e.settings.warps(), hasTeams ? e.i32(0) : warp, /*barrier=*/0};
  e.block = e.settings.cluster() > 1 ? e.clusterRank() : e.i32(0);

  auto *shared = new llvm::GlobalVariable(e.module, llvm::ArrayType::get(e.getInt8Ty(), 0),
                                          /*isConstant=*/false, llvm::GlobalValue::ExternalLinkage,
                                          nullptr, "shared_memory", nullptr,
                                          llvm::GlobalValue::NotThreadLocal, sharedAddressSpace);
  shared->setAlignment(llvm::Align(swizzleAlignment));
  e.sharedBase =
      e.add(e.CreatePtrToInt(shared, e.getInt32Ty()), e.times(e.team, e.settings.teamBytes()));
}

void begin(Emitter &e, KernelOp kernel, llvm::Function *function) {
  Reg isFirst = e.isFirstThread();
  for (llvm::Argument &argument : function->args())
    if (argument.hasByValAttr())
      e.ptx("prefetch.tensormap [$0];", &argument, isFirst);
  setUpRings(e, kernel);
  setUpCluster(e, kernel);
  // The next kernel may be set up at once, since it too waits for this one to finish.
  if (e.target.dependentLaunch) {
    e.ptx("griddepcontrol.wait;");
    e.ptx("griddepcontrol.launch_dependents;");
  }
}

} // namespace

Artifact emitKernel(KernelOp kernel, llvm::Module &module) {
  Emitter e(module, kernel);
  Settings &settings = e.settings;
  Parameters parameters(e, kernel);
  Artifact artifact{.symbol = symbolFor(kernel.getEntry()),
                    .architecture = std::string(e.target.name),
                    .arguments = parameters.arguments,
                    .threads = static_cast<int>(settings.threads()),
                    .sharedBytes = static_cast<int>(settings.sharedBytes()),
                    .cluster = static_cast<int>(settings.blocksPerCluster()),
                    .pointsPerBlock = static_cast<int>(settings.teams() * settings.paired() *
                                                       settings.batchedPoints()),
                    .persistent = settings.knob("persistent") == 1,
                    .dependentLaunch = e.target.dependentLaunch,
                    .knobs = settings.knobs()};

  llvm::Function *function = parameters.declare(artifact.symbol);
  function->setCallingConv(llvm::CallingConv::PTX_Kernel);
  function->setDoesNotThrow();
  function->addFnAttr("nvvm.reqntid", std::to_string(artifact.threads));
  // `setmaxnreg` needs the block to start with all the registers that it may have.
  if (settings.producerWarps() > 0)
    function->addFnAttr("nvvm.minctasm", "1");
  else if (int64_t resident = settings.knob("resident").value_or(0))
    function->addFnAttr("nvvm.minctasm", std::to_string(resident));
  if (artifact.cluster > 1)
    function->addFnAttr("nvvm.cluster_dim", std::to_string(artifact.cluster) + ",1,1");

  LineTable lines(*function, kernel.getLoc());
  e.locate = [&](Location location) { e.SetCurrentDebugLocation(lines.find(location)); };
  e.SetInsertPoint(llvm::BasicBlock::Create(e.getContext(), "", function));
  e.locate(kernel.getLoc());
  parameters.bind(function);
  identifyThread(e);
  begin(e, kernel, function);
  lowerBlock(e, *kernel.getBody());
  e.joinCluster();

  bool storesByEngine = false;
  kernel.walk([&](Operation *op) {
    storesByEngine |= isa<CopyOutOp>(op);
    if (auto call = dyn_cast<ExternOp>(op)) {
      ExternFunction callee{
          call.getCallee().str(), static_cast<int>(call.getSource()), {}, dtypeOf(call.getType())};
      for (Value input : call.getInputs())
        callee.parameters.push_back(dtypeOf(input));
      if (!llvm::is_contained(artifact.externs, callee))
        artifact.externs.push_back(callee);
    }
  });
  // Shared memory must outlive the copies that read it.
  if (storesByEngine)
    e.ptx("cp.async.bulk.wait_group.read 0;");
  e.CreateRetVoid();
  return artifact;
}

} // namespace tile
