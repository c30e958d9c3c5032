// Runs the statements of a `host`. What a scratch tensor or a call means is left to the caller.
#pragma once

#include "runtime/binding/Interface.h"

namespace tile::rt {

class Kernel;

class HostActions {
public:
  /// The address of `bytes` of memory, which must last as long as this object.
  virtual uint64_t scratch(const Frame &frame, uint64_t bytes, std::optional<Scalar> fill) = 0;
  /// `arguments` is not yet bound.
  virtual void call(Kernel &callee, Frame &arguments) = 0;

protected:
  ~HostActions() = default;
};

class HostBody {
public:
  using FindKernel = std::function<Kernel &(const std::string &name)>;

  HostBody(const Interface &interface, const FindKernel &findKernel);

  /// `frame` is bound, tuned names included.
  void run(Frame &frame, HostActions &actions) const;

private:
  struct ViewPlan {
    const View &declared;
    int tensor;
    std::vector<std::vector<Formula>> bounds; ///< For each index.
  };

  struct Argument {
    int parameter;
    std::optional<ViewPlan> tensor;
    std::optional<Formula> scalar;
  };

  struct Step {
    const HostStatement &declared;
    int slot = -1; ///< Of the value or tensor that it defines.
    std::optional<Formula> value;
    std::optional<ViewPlan> view;
    TypeSlot type;
    std::vector<Formula> shape;
    Kernel *callee = nullptr;
    std::vector<Argument> arguments;
    std::vector<Step> thenSteps;
    std::vector<Step> elseSteps;
  };

  std::optional<ViewPlan> plan(const std::optional<View> &view) const;
  std::optional<Formula> plan(const std::optional<Expr> &expr) const;
  std::vector<Step> plan(const std::vector<HostStatement> &body, const FindKernel &findKernel);

  static Tensor take(const ViewPlan &view, const Frame &frame, const SourcePosition &position);
  static void makeScratch(const Step &step, Frame &frame, HostActions &actions);
  void call(const Step &step, const Frame &frame, HostActions &actions) const;
  void run(const std::vector<Step> &block, Frame &frame, HostActions &actions) const;

  const Interface &interface;
  Scope scope;
  std::vector<Step> steps;
};

/// Gives scratch tensors addresses but no memory, for a walk that launches nothing.
class DryActions : public HostActions {
public:
  using Call = std::function<void(Kernel &, Frame &)>;
  explicit DryActions(Call onCall) : onCall(std::move(onCall)) {}
  virtual ~DryActions() = default;

  uint64_t scratch(const Frame &frame, uint64_t bytes, std::optional<Scalar> fill) override;
  void call(Kernel &callee, Frame &arguments) override { onCall(callee, arguments); }

private:
  Call onCall;
};

} // namespace tile::rt
