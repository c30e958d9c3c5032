#include "tests/driver/Driver.h"

using namespace tile::sim;

static thread_local std::vector<CUcontext> contextStack;

static void requireContext(CUcontext context) {
  require(driver().contexts.contains(context), "the context is not live",
          CUDA_ERROR_INVALID_CONTEXT);
}

void tile::sim::requireHealthy(CUcontext context) {
  require(driver().contexts.contains(context) && context->active, "the context was destroyed",
          CUDA_ERROR_CONTEXT_IS_DESTROYED);
  if (context->stickyError != CUDA_SUCCESS)
    refuse(context->stickyError, "");
}

CUcontext tile::sim::currentContext() {
  require(!contextStack.empty(), "the thread has no current context", CUDA_ERROR_INVALID_CONTEXT);
  requireHealthy(contextStack.back());
  return contextStack.back();
}

static void releaseResources(Driver &state, CUcontext context) {
  std::vector<CUmodule> modules;
  for (auto &[module, owner] : state.modules)
    if (module->context == context)
      modules.push_back(module);
  for (CUmodule module : modules)
    unloadModule(module);
  std::vector<CUdeviceptr> addresses;
  for (auto &[address, buffer] : state.buffers)
    if (buffer.context == context && !buffer.ownedByGraph)
      addresses.push_back(address);
  for (CUdeviceptr address : addresses)
    freeBuffer(address);
  context->stickyError = CUDA_SUCCESS;
  context->active = false;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
  return apiCall([&](Driver &state) {
    requireDevice(device);
    // The handle survives a reset, as in real CUDA; only the id tells the incarnations apart.
    if (!state.primaryContext)
      state.primaryContext = state.contexts.add({.active = false});
    output(context) = state.primaryContext;
    if (!state.primaryContext->active)
      *state.primaryContext = {state.nextId++};
    ++state.primaryRetains;
  });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  return apiCall([&](Driver &state) {
    requireDevice(device);
    require(state.primaryRetains > 0, "the primary context is not retained",
            CUDA_ERROR_INVALID_CONTEXT);
    if (--state.primaryRetains == 0)
      releaseResources(state, state.primaryContext);
  });
}

CUresult cuCtxCreate(CUcontext *context, CUctxCreateParams *, unsigned flags, CUdevice device) {
  return apiCall([&](Driver &state) {
    requireDevice(device);
    CUcontext &result = output(context);
    result = contextStack.emplace_back(state.contexts.add({state.nextId++}));
  });
}

CUresult cuCtxDestroy(CUcontext context) {
  return apiCall([&](Driver &state) {
    requireContext(context);
    require(context != state.primaryContext, "the primary context is released, not destroyed",
            CUDA_ERROR_INVALID_CONTEXT);
    releaseResources(state, context);
    state.contexts.remove(context);
    if (!contextStack.empty() && contextStack.back() == context)
      contextStack.pop_back();
  });
}

CUresult cuCtxPushCurrent(CUcontext context) {
  return apiCall([&](Driver &) {
    requireContext(context);
    contextStack.push_back(context);
  });
}

CUresult cuCtxPopCurrent(CUcontext *context) {
  return apiCall([&](Driver &) {
    require(!contextStack.empty(), "the thread has no current context", CUDA_ERROR_INVALID_CONTEXT);
    if (context)
      *context = contextStack.back();
    contextStack.pop_back();
  });
}

CUresult cuCtxSetCurrent(CUcontext context) {
  return apiCall([&](Driver &) {
    if (context)
      requireContext(context);
    if (!contextStack.empty())
      contextStack.pop_back();
    if (context)
      contextStack.push_back(context);
  });
}

CUresult cuCtxGetCurrent(CUcontext *context) {
  return apiCall(
      [&](Driver &) { output(context) = contextStack.empty() ? nullptr : contextStack.back(); });
}

CUresult cuCtxGetDevice(CUdevice *device) {
  return apiCall([&](Driver &) {
    require(!contextStack.empty(), "the thread has no current context", CUDA_ERROR_INVALID_CONTEXT);
    output(device) = 0;
  });
}

CUresult cuCtxGetId(CUcontext context, unsigned long long *id) {
  return apiCall([&](Driver &) {
    if (!context && !contextStack.empty())
      context = contextStack.back();
    requireContext(context);
    require(context->active, "the context was destroyed", CUDA_ERROR_CONTEXT_IS_DESTROYED);
    output(id) = context->id;
  });
}

CUresult cuCtxSynchronize() {
  return apiCall([&](Driver &state) {
    refuseIfContextCaptures(currentContext());
    ++state.counters.synchronizations;
  });
}
