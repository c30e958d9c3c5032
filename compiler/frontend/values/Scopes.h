// The variables in scope. Assignments can be recorded and undone, which is how the two sides of an
// `if` start from the same state at a cost that does not depend on how many variables there are.
#pragma once

#include "compiler/frontend/values/Value.h"

#include <unordered_map>

namespace tile::frontend {

using Slot = int;
/// What a stretch of code left in the variables that outlive it.
using Changes = std::map<Slot, Value>;

struct Variable {
  std::string_view name;
  Position position;
  Value value;
  bool isMutable = false;
};

class Scopes {
public:
  /// Forgets, at its end, what was declared during its life.
  class Scope {
  public:
    /// An `isolated` scope cannot see those around it.
    explicit Scope(Scopes &scopes, bool isolated = false);
    Scope(const Scope &) = delete;
    ~Scope();

  private:
    Scopes &scopes;
    Slot size;
    Slot firstVisible;
  };

  Slot declare(Variable variable);
  std::optional<Slot> find(std::string_view name) const;
  std::vector<std::string_view> visibleNames() const;
  const Variable &operator[](Slot slot) const { return variables[slot]; }
  void assign(Slot slot, Value value);

  /// Runs `code` in a scope of its own, and takes its assignments back.
  Changes record(llvm::function_ref<void()> code);

private:
  std::deque<Variable> variables;
  std::unordered_map<std::string_view, std::vector<Slot>> byName;
  Slot firstVisible = 0;
  /// The first old value of each slot below `recordedSlots` that the innermost recording assigned.
  Changes *originals = nullptr;
  Slot recordedSlots = 0;
};

} // namespace tile::frontend
