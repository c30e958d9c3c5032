#include "compiler/frontend/values/Scopes.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/SaveAndRestore.h"

namespace tile::frontend {

Scopes::Scope::Scope(Scopes &scopes, bool isolated)
    : scopes(scopes), size(scopes.variables.size()), firstVisible(scopes.firstVisible) {
  if (isolated)
    scopes.firstVisible = size;
}

Scopes::Scope::~Scope() {
  while (scopes.variables.size() > size) {
    scopes.byName.find(scopes.variables.back().name)->second.pop_back();
    scopes.variables.pop_back();
  }
  scopes.firstVisible = firstVisible;
}

Slot Scopes::declare(Variable variable) {
  byName[variable.name].push_back(variables.size());
  variables.push_back(std::move(variable));
  return variables.size() - 1;
}

std::optional<Slot> Scopes::find(std::string_view name) const {
  auto found = byName.find(name);
  if (found == byName.end() || found->second.empty() || found->second.back() < firstVisible)
    return std::nullopt;
  return found->second.back();
}

std::vector<std::string_view> Scopes::visibleNames() const {
  std::vector<std::string_view> names;
  for (Slot slot = variables.size(); slot-- > firstVisible;)
    if (!variables[slot].name.empty())
      names.push_back(variables[slot].name);
  return names;
}

void Scopes::assign(Slot slot, Value value) {
  if (slot < recordedSlots)
    originals->try_emplace(slot, std::move(variables[slot].value));
  variables[slot].value = std::move(value);
}

Changes Scopes::record(llvm::function_ref<void()> code) {
  Changes changes;
  {
    llvm::SaveAndRestore recording(originals, &changes);
    llvm::SaveAndRestore outliving(recordedSlots, static_cast<Slot>(variables.size()));
    llvm::scope_exit undo([&] {
      for (auto &[slot, value] : changes)
        std::swap(value, variables[slot].value);
    });
    Scope scope(*this);
    code();
  }
  return changes;
}

} // namespace tile::frontend
