// Checks, generates and interprets source text for the tests.
#pragma once

#include "protocol/Request.h"

#include <gmock/gmock.h>

namespace tile::test {

/// A module whose one file is `test.tile`.
Sources sourcesOf(std::string text);
/// A kernel `k` around `body`, which starts on line 2. It has the parameters
///   x: f32[N], m: f16[R, C], i: i32[N], out y: f32[N], inout z: i32[N], s: f32, n: i64
std::string inKernel(std::string_view body);

/// The diagnostics of `describe`; empty if it has nothing to say.
std::string check(const Sources &sources);
std::string check(std::string text);
/// Fails the test unless the module is right.
ModuleSignature signatureOf(const Sources &sources);
ModuleSignature signatureOf(std::string text);

struct Instance {
  std::map<std::string, DType> types;
  std::map<std::string, int64_t> constants;
  std::vector<std::string> absent;
};

/// The IR of the kernel `k`, or else the diagnostics.
std::string generateText(const Sources &sources, const Instance &instance = {},
                         bool withLocations = false);
std::string generateText(std::string text, const Instance &instance = {});

/// Runs a kernel `k` whose one parameter is `inout y: i64[N]`. Gives the diagnostics.
std::string interpretOn(std::string text, std::vector<int64_t> &y, bool checking = false);

size_t occurrences(std::string_view text, std::string_view part);
std::string repeated(std::string_view part, size_t count);

} // namespace tile::test
