// What the front end refuses, so that no source can exhaust its time, memory or stack.
// docs/language.md lists the same figures.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tile::limits {

constexpr size_t sourceBytes = size_t{4} << 20;
/// Brackets, blocks, prefix operators and `else if` arms inside one another, in one declaration.
constexpr int nesting = 200;
/// The same, counted through inlined calls. What follows an early exit counts as nested in it.
constexpr int inlinedNesting = 500;
constexpr int callDepth = 64;
constexpr int64_t unrolledTrips = 16384;
/// Expressions and statements, after inlining and unrolling.
constexpr int64_t steps = 1'000'000;
constexpr int64_t tileElements = int64_t{1} << 24;
constexpr size_t tileRank = 8;
constexpr size_t gridRank = 6;
/// Values in one tuple or list, nested ones included; also the parameters of one declaration.
constexpr size_t items = 256;
/// An expression that the runtime evaluates is stored as a tree.
constexpr int launchExpressionSize = 4096;
constexpr int launchExpressionDepth = 64;
/// Blocks inside one another in a `host` body.
constexpr int hostNesting = 32;
/// Combinations of constants that `check` has to follow separately.
constexpr int variants = 256;
/// The same for a host, which keeps a body for each. Beyond them, both sides of an `if` must agree.
constexpr size_t hostVariants = 64;
constexpr size_t errors = 20;

} // namespace tile::limits
