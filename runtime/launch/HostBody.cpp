#include "runtime/launch/HostBody.h"

#include "runtime/launch/Kernel.h"

#include <algorithm>

namespace tile::rt {
namespace {

int slotFor(Names &names, const std::string &name) {
  std::optional<int> known = names.find(name);
  return known ? *known : names.add(name);
}

template <typename... Parts>
[[noreturn]] void refuse(const SourcePosition &position, const Parts &...parts) {
  fail(TILE_ERROR_ARGUMENT, position, ": error: ", parts...);
}

} // namespace

HostBody::HostBody(const Interface &interface, const FindKernel &findKernel)
    : interface(interface), scope(interface.scope), steps(plan(interface.entry.body, findKernel)) {}

std::optional<HostBody::ViewPlan> HostBody::plan(const std::optional<View> &view) const {
  if (!view)
    return std::nullopt;
  ViewPlan result{*view, scope.tensors.at(view->tensor)};
  for (const ViewIndex &index : view->indices)
    result.bounds.push_back(resolve(index.bounds, scope));
  return result;
}

std::optional<Formula> HostBody::plan(const std::optional<Expr> &expr) const {
  return expr ? std::optional(Formula(*expr, scope)) : std::nullopt;
}

std::vector<HostBody::Step> HostBody::plan(const std::vector<HostStatement> &body,
                                           const FindKernel &findKernel) {
  std::vector<Step> block;
  for (const HostStatement &statement : body) {
    Step step{.declared = statement,
              .value = plan(statement.value),
              .view = plan(statement.view),
              .type = {statement.type, scope},
              .shape = resolve(statement.shape, scope),
              .thenSteps = plan(statement.thenBody, findKernel),
              .elseSteps = plan(statement.elseBody, findKernel)};
    if (statement.kind == HostStatement::Kind::Let) {
      step.slot = slotFor(scope.values, statement.name);
    } else if (statement.kind == HostStatement::Kind::Call) {
      step.callee = &findKernel(statement.name);
      for (const CallArgument &argument : statement.arguments)
        step.arguments.push_back({step.callee->interface.scope.tensors.at(argument.parameter),
                                  plan(argument.tensor), plan(argument.scalar)});
    } else if (statement.kind != HostStatement::Kind::If) {
      step.slot = slotFor(scope.tensors, statement.name);
    }
    if (scope.values.size() > maxSlots || scope.tensors.size() > maxTensors ||
        step.shape.size() > maxTensorRank)
      fail(TILE_ERROR_SOURCE, statement.position, ": error: a host may name up to ", maxSlots,
           " values and ", maxTensors, " tensors, of rank up to ", maxTensorRank);
    block.push_back(std::move(step));
  }
  return block;
}

Tensor HostBody::take(const ViewPlan &view, const Frame &frame, const SourcePosition &position) {
  const Tensor &whole = frame.tensors[view.tensor];
  Tensor part{whole.address, whole.type};
  auto addAxis = [&](int64_t extent, int64_t stride) {
    if (part.rank == maxTensorRank)
      refuse(position, "a view may have up to ", maxTensorRank, " axes");
    part.shape[part.rank] = extent;
    part.strides[part.rank++] = stride;
  };
  int axis = 0;
  for (size_t i = 0; i < view.bounds.size(); ++i) {
    ViewIndex::Kind kind = view.declared.indices[i].kind;
    if (kind == ViewIndex::Kind::New) {
      addAxis(1, 0);
      continue;
    }
    if (axis == whole.rank)
      refuse(position, "too many indices for ", whole.str());
    int64_t extent = whole.shape[axis];
    int64_t begin = kind == ViewIndex::Kind::Whole ? 0 : view.bounds[i].at(0).integer(frame);
    if (kind != ViewIndex::Kind::Position) {
      int64_t end = kind == ViewIndex::Kind::Whole ? extent : view.bounds[i].at(1).integer(frame);
      begin = std::clamp<int64_t>(begin, 0, extent);
      addAxis(std::clamp(end, begin, extent) - begin, whole.strides[axis]);
    } else if (begin < 0 || begin >= extent) {
      refuse(position, "the position ", begin, " is outside axis ", axis, " of ", whole.str());
    }
    part.address += begin * whole.strides[axis++] * byteWidth(whole.type);
  }
  for (; axis < whole.rank; ++axis)
    addAxis(whole.shape[axis], whole.strides[axis]);
  part.settle();
  return part;
}

void HostBody::makeScratch(const Step &step, Frame &frame, HostActions &actions) {
  Tensor tensor{0, step.type.in(frame), static_cast<int>(step.shape.size())};
  for (int axis = 0; axis < tensor.rank; ++axis)
    tensor.shape[axis] = step.shape[axis].integer(frame);
  if (!tensor.makeContiguous())
    refuse(step.declared.position, "a scratch tensor cannot be ", tensor.str());
  std::optional<Scalar> fill;
  if (step.value)
    fill = convert(step.value->evaluate(frame), tensor.type);
  tensor.address = actions.scratch(frame, tensor.range.size(), fill);
  tensor.settle();
  frame.tensors[step.slot] = tensor;
  frame.present[step.slot] = true;
}

void HostBody::call(const Step &step, const Frame &frame, HostActions &actions) const {
  Frame arguments;
  step.callee->interface.open(arguments);
  for (const Argument &argument : step.arguments) {
    // An optional parameter that was left out is left out of the call too.
    if (argument.tensor) {
      if (!frame.present[argument.tensor->tensor])
        continue;
      arguments.tensors[argument.parameter] = take(*argument.tensor, frame, step.declared.position);
    } else {
      int slot = argument.scalar.value().slot().value_or(maxSlots);
      if (slot < interface.firstDimension && !frame.present[slot] &&
          interface.ports[slot].declared.optional)
        continue;
      arguments.values[argument.parameter] = argument.scalar->evaluate(frame);
    }
    arguments.present[argument.parameter] = true;
  }
  try {
    actions.call(*step.callee, arguments);
  } catch (const Error &error) {
    fail(error.status, error.what(), '\n', step.declared.position, ": note: called from ",
         interface.entry.name);
  }
}

void HostBody::run(const std::vector<Step> &block, Frame &frame, HostActions &actions) const {
  for (const Step &step : block) {
    switch (step.declared.kind) {
    case HostStatement::Kind::Let:
      frame.set(step.slot, step.value.value().evaluate(frame));
      break;
    case HostStatement::Kind::Alias:
      frame.present[step.slot] = frame.present[step.view.value().tensor];
      if (frame.present[step.slot])
        frame.tensors[step.slot] = take(*step.view, frame, step.declared.position);
      break;
    case HostStatement::Kind::Scratch:
      makeScratch(step, frame, actions);
      break;
    case HostStatement::Kind::Call:
      call(step, frame, actions);
      break;
    case HostStatement::Kind::If:
      run(step.value.value().evaluate(frame).asBool() ? step.thenSteps : step.elseSteps, frame,
          actions);
      break;
    }
  }
}

void HostBody::run(Frame &frame, HostActions &actions) const {
  frame.values.resize(scope.values.size());
  frame.tensors.resize(scope.tensors.size());
  // A frame may run twice, and `DryActions` reads the range of everything that is present.
  for (size_t i = 0; i < scope.tensors.size(); ++i) {
    if (i >= interface.ports.size())
      frame.present[i] = false;
    if (i >= interface.ports.size() || !interface.ports[i].isTensor())
      frame.tensors[i].range = {};
  }
  run(steps, frame, actions);
}

uint64_t DryActions::scratch(const Frame &frame, uint64_t bytes, std::optional<Scalar> fill) {
  uint64_t end = 0;
  for (size_t i = 0; i < frame.tensors.size(); ++i)
    if (frame.present[i])
      end = std::max(end, frame.tensors[i].range.end);
  return end / 256 * 256 + 256;
}

} // namespace tile::rt
