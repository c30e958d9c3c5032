#include "runtime/cuda/PtxText.h"

#include "runtime/support/Error.h"

#include <algorithm>
#include <charconv>
#include <map>

namespace tile::rt {
namespace {

bool isWordCharacter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
         c == '$' || c == '%';
}

/// Words, directives with their dot, and single marks. They point into `text`.
std::vector<std::string_view> tokenize(std::string_view text) {
  std::vector<std::string_view> tokens;
  auto past = [&](std::string_view closer, size_t from) {
    return std::min(text.find(closer, from), text.size() - closer.size()) + closer.size();
  };
  for (size_t at = 0, end = 0; at < text.size(); at = end) {
    std::string_view rest = text.substr(at);
    if (rest.starts_with("//")) {
      end = past("\n", at);
    } else if (rest.starts_with("/*")) {
      end = past("*/", at + 2);
    } else if (rest[0] == '"') {
      end = past("\"", at + 1);
    } else {
      bool isWord = rest[0] == '.' || isWordCharacter(rest[0]);
      for (end = at + 1; isWord && end < text.size() && isWordCharacter(text[end]);)
        ++end;
      if (static_cast<unsigned char>(rest[0]) > ' ')
        tokens.push_back(text.substr(at, end - at));
    }
  }
  return tokens;
}

/// A function or variable at module level.
struct Symbol {
  std::string_view name;
  std::string_view linkage; ///< The token `.extern`, `.visible` or `.weak`, if it has one.
  bool isFunction = false;
};

std::vector<Symbol> symbolsOf(std::string_view ptx) {
  std::vector<Symbol> symbols;
  Symbol symbol;
  bool nameIsDue = false;
  int depth = 0;
  for (std::string_view token : tokenize(ptx)) {
    depth += (token == "(" || token == "{") - (token == ")" || token == "}");
    if (depth > 0)
      continue;
    if (token == ".extern" || token == ".visible" || token == ".weak") {
      symbol.linkage = token;
    } else if (token == ".func" || token == ".entry" || token == ".global" || token == ".const" ||
               token == ".shared") {
      symbol.isFunction = token == ".func";
      nameIsDue = true;
    } else if (nameIsDue && isWordCharacter(token[0]) && (token[0] < '0' || token[0] > '9')) {
      symbol.name = token;
      symbols.push_back(std::exchange(symbol, {}));
      nameIsDue = false;
    }
  }
  return symbols;
}

/// The rest of the line that starts with `directive`.
std::string_view headerValue(std::string_view ptx, std::string_view directive) {
  size_t at = ptx.starts_with(directive) ? 0 : ptx.find(cat('\n', directive));
  if (at == std::string_view::npos)
    fail(TILE_ERROR_COMPILER, "PTX without ", directive);
  at = ptx.find(directive, at) + directive.size();
  return trim(ptx.substr(at, ptx.find('\n', at) - at));
}

/// 86 for PTX 8.6.
int ptxVersion(std::string_view ptx) {
  std::string_view text = headerValue(ptx, ".version");
  int major = 0;
  const char *dot = std::from_chars(text.begin(), text.end(), major).ptr;
  return major * 10 + (text.end() - dot > 1 ? dot[1] - '0' : 0);
}

/// Each key is a piece of `text`.
using Edits = std::map<const char *, std::pair<size_t, std::string>>;

std::string edited(std::string_view text, const Edits &edits) {
  std::string result;
  const char *at = text.begin();
  for (const auto &[start, edit] : edits) {
    result.append(at, start).append(edit.second);
    at = start + edit.first;
  }
  return result.append(at, text.end());
}

} // namespace

int cudaVersionFor(std::string_view ptx) {
  // PTX 8.0 came with CUDA 12.0, and they keep step, but CUDA 12.6 brought no new PTX.
  int version = ptxVersion(ptx);
  return (version / 10 + 4) * 1000 + (version % 10 + (version > 85 && version < 90)) * 10;
}

bool hasLineInfo(std::string_view ptx) { return ptx.find(".file") != std::string_view::npos; }

std::string splice(std::string_view ptx, std::string_view library, std::string_view prefix) {
  Edits edits;
  auto replace = [](Edits &list, std::string_view piece, std::string_view text) {
    list[piece.data()] = {piece.size(), std::string(text)};
  };
  if (ptxVersion(library) > ptxVersion(ptx))
    replace(edits, headerValue(ptx, ".version"), headerValue(library, ".version"));

  std::vector<Symbol> wanted = symbolsOf(ptx);
  std::erase_if(wanted, [](const Symbol &symbol) { return symbol.linkage != ".extern"; });
  std::string_view body(headerValue(library, ".address_size").end(), library.end());
  std::map<std::string_view, std::string> renamed;
  for (const Symbol &symbol : symbolsOf(body)) {
    if (symbol.linkage == ".extern")
      continue;
    auto declared = std::ranges::find(wanted, symbol.name, &Symbol::name);
    if (declared != wanted.end())
      replace(edits, declared->linkage, symbol.linkage);
    else
      renamed[symbol.name] = cat(prefix, symbol.name);
  }

  Edits bodyEdits;
  for (std::string_view token : tokenize(body))
    if (auto found = renamed.find(token); found != renamed.end())
      replace(bodyEdits, token, found->second);
  return cat(edited(ptx, edits), '\n', edited(body, bodyEdits));
}

std::string firstUndefined(std::string_view ptx) {
  constexpr std::string_view provided[] = {"vprintf", "__assertfail", "malloc", "free"};
  for (const Symbol &symbol : symbolsOf(ptx))
    if (symbol.isFunction && symbol.linkage == ".extern" &&
        std::ranges::count(provided, symbol.name) == 0)
      return std::string(symbol.name);
  return {};
}

} // namespace tile::rt
