// Checks a program without bindings.
#pragma once

#include "compiler/frontend/evaluator/Context.h"

namespace tile::frontend {

/// Adds what is wrong to `reports`. The signature is of use only if they hold no error.
ModuleSignature describe(const Program &program, std::vector<Report> &reports,
                         Observer observer = {});

} // namespace tile::frontend
