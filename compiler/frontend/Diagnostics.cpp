#include "compiler/frontend/Diagnostics.h"

#include "compiler/frontend/syntax/SourceText.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Location.h"

namespace tile {
namespace {

/// Generated sources can have lines of any length, so only this much is shown either side.
constexpr int shownColumns = 120;

/// The line, and a caret under `column`. Tabs are repeated so that it lines up at any tab width.
std::string excerpt(llvm::StringRef line, int column) {
  std::string shown;
  std::string caret;
  int current = 0;
  for (char byte : line) {
    bool startsCharacter = frontend::startsCharacter(byte);
    current += startsCharacter;
    if (std::abs(current - column) > shownColumns)
      continue;
    bool isControl = static_cast<unsigned char>(byte) < ' ' && byte != '\t';
    shown += isControl ? ' ' : byte;
    if (startsCharacter && current < column)
      caret += byte == '\t' ? '\t' : ' ';
  }
  return shown + "\n" + caret + "^\n";
}

void collectPositions(mlir::Location location, std::vector<SourcePosition> &positions) {
  if (auto call = llvm::dyn_cast<mlir::CallSiteLoc>(location)) {
    collectPositions(call.getCallee(), positions);
    collectPositions(call.getCaller(), positions);
  } else if (auto fused = llvm::dyn_cast<mlir::FusedLoc>(location)) {
    if (!fused.getLocations().empty())
      collectPositions(fused.getLocations().front(), positions);
  } else if (auto file = location->findInstanceOf<mlir::FileLineColLoc>()) {
    positions.push_back({file.getFilename().str(), static_cast<int>(file.getLine()),
                         static_cast<int>(file.getColumn())});
  }
}

} // namespace

std::vector<SourcePosition> positionsOf(mlir::Location location) {
  std::vector<SourcePosition> positions;
  collectPositions(location, positions);
  return positions;
}

void Diagnostics::error(const SourcePosition &position, std::string_view message) {
  failed = true;
  append(position, "error", message);
}

void Diagnostics::warning(const SourcePosition &position, std::string_view message) {
  append(position, "warning", message);
}

void Diagnostics::note(const SourcePosition &position, std::string_view message) {
  append(position, "note", message);
}

void Diagnostics::error(mlir::Location location, std::string_view message) {
  std::vector<SourcePosition> positions = positionsOf(location);
  if (positions.empty())
    positions.push_back({sources.empty() ? "" : sources.front().path, 1, 1});
  error(positions.front(), message);
  for (const SourcePosition &call : llvm::drop_begin(positions))
    note(call, "called from here");
}

void Diagnostics::append(const SourcePosition &position, std::string_view severity,
                         std::string_view message) {
  output += position.file + ":" + std::to_string(position.line) + ":" +
            std::to_string(position.column) + ": ";
  output.append(severity).append(": ").append(message).append("\n");
  auto source =
      llvm::find_if(sources, [&](const SourceFile &file) { return file.path == position.file; });
  if (source != sources.end())
    output += excerpt(frontend::lineOf(source->text, position.line), position.column);
}

} // namespace tile
