#include "tests/simulator/Error.h"
#include "tests/simulator/Lexer.h"
#include "tests/simulator/Syntax.h"

#include <bit>
#include <cstdlib>
#include <unordered_map>
#include <utility>

namespace tile::sim {
namespace {

/// The width of a type directive such as `.b32`, or zero for any other directive.
unsigned typeBits(std::string_view name) {
  if (name == ".pred")
    return 1;
  if (name == ".f16x2" || name == ".bf16x2")
    return 32;
  if (name == ".bf16")
    return 16;
  if (name.size() < 3 || std::string_view("busf").find(name[1]) == std::string_view::npos)
    return 0;
  std::string_view digits = name.substr(2);
  bool known = digits == "8" || digits == "16" || digits == "32" || digits == "64";
  return known ? std::stoi(std::string(digits)) : 0;
}

struct Scope {
  struct RegisterRange {
    uint64_t count;
    unsigned bits;
  };
  int parent = -1;
  std::unordered_map<std::string_view, Operand> names;
  /// `%r<100>` declares many registers; only those that are used get an index.
  std::unordered_map<std::string_view, RegisterRange> ranges;
};

class Parser {
public:
  explicit Parser(std::string_view text) : lexer(text), scopes(1) {}

  Syntax parseModule() {
    if (lexer.peek().text != ".version")
      lexer.unexpected("'.version'");
    while (lexer.peek().kind != Token::End)
      parseTopLevel();
    if (!syntax.target.arch)
      fail("the PTX has no .target");
    return std::move(syntax);
  }

private:
  void parseTopLevel() {
    uint32_t line = lexer.peek().line;
    if (lexer.accept(".version")) {
      std::string version(lexer.expect(Token::Number, "a version"));
      syntax.target.ptxVersion = int(std::strtol(version.c_str(), nullptr, 10)) * 10;
      syntax.target.ptxVersion += version.back() - '0';
    } else if (lexer.accept(".target")) {
      if (!lexer.peek().text.starts_with("sm_"))
        lexer.unexpected("an architecture");
      std::string name(lexer.next().text);
      syntax.target.arch = int(std::strtol(name.c_str() + 3, nullptr, 10));
      syntax.target.archSpecific = name.back() == 'a';
      while (lexer.accept(","))
        lexer.next();
    } else if (lexer.accept(".address_size")) {
      lexer.expect("64");
    } else if (lexer.accept(".file")) {
      uint32_t index = parseInteger();
      std::string_view name = lexer.expect(Token::String, "a file name");
      syntax.sourceFiles[index] = name.substr(1, name.size() - 2);
      lexer.skipLine(line);
    } else if (lexer.accept(".section")) {
      skipPast("}");
    } else if (lexer.accept(".pragma")) {
      skipPast(";");
    } else {
      bool isExtern = lexer.accept(".extern");
      if (!lexer.accept(".visible") && !lexer.accept(".weak"))
        lexer.accept(".common");
      if (lexer.peek().text == ".entry" || lexer.peek().text == ".func")
        parseFunction();
      else if (!parseVariableStatement(isExtern))
        lexer.unexpected("a declaration");
    }
  }

  void skipPast(std::string_view spelling) {
    while (lexer.peek().kind != Token::End && lexer.peek().text != spelling)
      lexer.next();
    lexer.expect(spelling);
  }

  Operand parseNumber() {
    bool negative = lexer.accept("-");
    if (lexer.peek().kind != Token::Number)
      lexer.unexpected("a number");
    std::string text(lexer.peek().text);
    char prefix = text.size() > 2 && text[0] == '0' ? char(text[1] | 0x20) : '\0';
    Operand number{Operand::Integer};
    char *end = nullptr;
    if (prefix == 'f' || prefix == 'd') {
      number.kind = prefix == 'f' ? Operand::Float32 : Operand::Float64;
      number.value = std::strtoull(text.c_str() + 2, &end, 16);
    } else if (text.find('.') != std::string::npos) {
      number.kind = Operand::Float64;
      number.value = std::bit_cast<uint64_t>(std::strtod(text.c_str(), &end));
    } else if (prefix == 'b') {
      number.value = std::strtoull(text.c_str() + 2, &end, 2);
    } else {
      number.value = std::strtoull(text.c_str(), &end, 0);
    }
    if (*end && std::string_view(end) != "U")
      lexer.unexpected("a number");
    lexer.next();
    if (negative && number.kind == Operand::Integer)
      number.value = -number.value;
    else if (negative)
      number.value ^= uint64_t(1) << (number.kind == Operand::Float32 ? 31 : 63);
    return number;
  }

  uint64_t parseInteger() { return parseNumber().value; }

  Dim3 parseDim3() {
    Dim3 dim;
    dim.x = parseInteger();
    if (lexer.accept(","))
      dim.y = parseInteger();
    if (lexer.accept(","))
      dim.z = parseInteger();
    return dim;
  }

  bool parseVariableStatement(bool isExtern) {
    Space space = Space::Global;
    if (lexer.accept(".shared"))
      space = Space::Shared;
    else if (lexer.accept(".local") || lexer.accept(".param"))
      space = Space::Local;
    else if (!lexer.accept(".global") && !lexer.accept(".const"))
      return false;
    syntax.variables[parseVariable(space)].isExtern = isExtern;
    lexer.expect(";");
    return true;
  }

  uint32_t parseVariable(Space space) {
    Variable variable;
    variable.space = space;
    uint32_t elementSize = 0;
    // After `.ptr`, a space and an alignment describe the pointee.
    bool pointee = false;
    while (lexer.peek().kind == Token::Directive) {
      if (lexer.accept(".align")) {
        uint32_t align = parseInteger();
        variable.align = pointee ? variable.align : std::max(align, 1u);
      } else if (lexer.accept(".ptr")) {
        pointee = true;
      } else {
        if (!pointee)
          elementSize = typeBits(lexer.peek().text) / 8;
        if (!elementSize)
          lexer.unexpected("a type");
        lexer.next();
      }
    }
    if (!elementSize)
      lexer.unexpected("a type");
    std::string_view name = lexer.expect(Token::Word, "a name");
    variable.name = name;
    variable.align = std::max(variable.align, elementSize);
    variable.size = elementSize;
    while (lexer.accept("[")) {
      variable.size *= lexer.peek().text == "]" ? 0 : parseInteger();
      lexer.expect("]");
    }
    if (lexer.accept("="))
      parseInitializer(variable.initializer, elementSize);
    variable.size = std::max<uint32_t>(variable.size, variable.initializer.size());
    scopes[scope].names[name] = {Operand::Variable, false, syntax.variables.size()};
    syntax.variables.push_back(std::move(variable));
    return syntax.variables.size() - 1;
  }

  void parseInitializer(std::vector<uint8_t> &bytes, uint32_t elementSize) {
    if (lexer.accept("{")) {
      do
        parseInitializer(bytes, elementSize);
      while (lexer.accept(","));
      lexer.expect("}");
      return;
    }
    Operand number = parseNumber();
    if (number.kind == Operand::Float64 && elementSize == 4)
      number.value = std::bit_cast<uint32_t>(float(std::bit_cast<double>(number.value)));
    for (uint32_t i = 0; i < elementSize; ++i)
      bytes.push_back(number.value >> (8 * i));
  }

  std::vector<uint32_t> parseParameters(Space space) {
    std::vector<uint32_t> parameters;
    if (!lexer.accept("(") || lexer.accept(")"))
      return parameters;
    do {
      lexer.expect(".param");
      parameters.push_back(parseVariable(space));
    } while (lexer.accept(","));
    lexer.expect(")");
    return parameters;
  }

  void parseBounds(LaunchBounds &bounds) {
    while (lexer.peek().kind == Token::Directive) {
      if (lexer.accept(".reqntid"))
        bounds.requiredThreads = parseDim3();
      else if (lexer.accept(".maxntid"))
        bounds.maxThreads = parseDim3();
      else if (lexer.accept(".reqnctapercluster"))
        bounds.requiredCluster = parseDim3();
      else if (lexer.accept(".maxnreg"))
        bounds.maxRegisters = parseInteger();
      else if (lexer.accept(".minnctapersm"))
        bounds.minBlocksPerSm = parseInteger();
      else if (lexer.accept(".explicitcluster"))
        bounds.explicitCluster = true;
      else if (lexer.accept(".maxclusterrank"))
        parseInteger();
      else if (lexer.accept(".pragma"))
        skipPast(";");
      else if (!lexer.accept(".noreturn"))
        lexer.unexpected("a function's body");
    }
  }

  void openScope() {
    scopes.push_back({scope});
    scope = int(scopes.size()) - 1;
  }

  void parseFunction() {
    function = {};
    statementScopes.clear();
    function.isKernel = lexer.next().text == ".entry";
    openScope();
    function.results = parseParameters(Space::Local);
    function.name = lexer.expect(Token::Word, "a name");
    function.parameters = parseParameters(function.isKernel ? Space::Param : Space::Local);
    parseBounds(function.bounds);
    if (!lexer.accept(";")) {
      lexer.expect("{");
      parseBlock();
      resolveLabels();
      syntax.functions.push_back(std::move(function));
    }
    scopes.resize(1);
    scope = 0;
  }

  void parseBlock() {
    openScope();
    while (!lexer.accept("}")) {
      uint32_t line = lexer.peek().line;
      if (lexer.accept("{")) {
        parseBlock();
      } else if (lexer.accept(".reg")) {
        parseRegisters();
      } else if (lexer.accept(".loc")) {
        sourceFile = parseInteger();
        sourceLine = parseInteger();
        lexer.skipLine(line);
      } else if (lexer.accept(".pragma")) {
        skipPast(";");
      } else if (!lexer.accept(";") && !parseVariableStatement(false)) {
        parseStatement();
      }
    }
    scope = scopes[scope].parent;
  }

  Operand newRegister(unsigned bits) {
    function.registerBits.push_back(bits);
    return {Operand::Register, false, function.registerBits.size() - 1};
  }

  void parseRegisters() {
    unsigned bits = typeBits(lexer.peek().text);
    if (!bits)
      lexer.unexpected("a register type");
    lexer.next();
    do {
      std::string_view name = lexer.expect(Token::Word, "a register name");
      if (lexer.accept("<")) {
        scopes[scope].ranges[name] = {parseInteger(), bits};
        lexer.expect(">");
      } else {
        scopes[scope].names[name] = newRegister(bits);
      }
    } while (lexer.accept(","));
    lexer.expect(";");
  }

  void parseStatement() {
    Statement statement;
    if (lexer.accept("@"))
      statement.guard = parseOperand();
    statement.line = lexer.peek().line;
    std::string_view word = lexer.expect(Token::Word, "an instruction");
    if (lexer.accept(":")) {
      if (lexer.accept(".branchtargets"))
        scopes[scope].names[word] = parseList(Operand::List, ";");
      else
        scopes[scope].names[word] = {Operand::Label, false, function.body.size()};
      return;
    }
    statement.opcode = word;
    while (lexer.peek().kind == Token::Directive)
      statement.modifiers.emplace_back(lexer.next().text.substr(1));
    statement.operands = parseList(Operand::List, ";").items;
    statement.sourceFile = sourceFile;
    statement.sourceLine = sourceLine;
    function.body.push_back(std::move(statement));
    statementScopes.push_back(scope);
  }

  Operand parseList(Operand::Kind kind, std::string_view close) {
    Operand list{kind};
    if (lexer.accept(close))
      return list;
    do {
      Operand item = parseOperand();
      if (lexer.accept("|"))
        item = {.kind = Operand::Pair, .items = {item, parseOperand()}};
      list.items.push_back(std::move(item));
    } while (lexer.accept(","));
    lexer.expect(close);
    return list;
  }

  Operand parseOperand() {
    if (lexer.accept("{"))
      return parseList(Operand::List, "}");
    if (lexer.accept("("))
      return parseList(Operand::List, ")");
    if (lexer.accept("[")) {
      Operand address = parseList(Operand::Address, "]");
      if (address.items.empty())
        lexer.unexpected("an address");
      address.offset = std::exchange(address.items[0].offset, 0);
      return address;
    }
    if (lexer.peek().kind == Token::Number || lexer.peek().text == "-")
      return parseNumber();
    bool negated = lexer.accept("!");
    std::string_view name = lexer.expect(Token::Word, "an operand");
    Operand operand = name == "_" ? Operand{} : lookUp(name);
    operand.negated = negated;
    if (operand.kind == Operand::Name && lexer.peek().kind == Token::Directive)
      operand.name += lexer.next().text;
    if (lexer.accept("+") || lexer.peek().text == "-")
      operand.offset = int64_t(parseInteger());
    return operand;
  }

  Operand lookUp(std::string_view name) {
    size_t digits = name.find_last_not_of("0123456789") + 1;
    for (int index = scope; index >= 0; index = scopes[index].parent) {
      Scope &current = scopes[index];
      auto found = current.names.find(name);
      if (found != current.names.end() &&
          (found->second.kind == Operand::Register || found->second.kind == Operand::Variable))
        return found->second;
      auto range = current.ranges.find(name.substr(0, digits));
      if (range != current.ranges.end() && digits < name.size() &&
          std::strtoull(std::string(name.substr(digits)).c_str(), nullptr, 10) <
              range->second.count)
        return current.names[name] = newRegister(range->second.bits);
    }
    return {.kind = Operand::Name, .name = std::string(name)};
  }

  /// Runs after the body is read, because a branch may precede its label.
  void resolveLabels() {
    for (size_t i = 0; i < function.body.size(); ++i)
      for (Operand &operand : function.body[i].operands)
        resolveLabel(operand, statementScopes[i]);
  }

  void resolveLabel(Operand &operand, int from) {
    for (int index = from; index >= 0 && operand.kind == Operand::Name;
         index = scopes[index].parent) {
      auto found = scopes[index].names.find(operand.name);
      if (found == scopes[index].names.end())
        continue;
      if (found->second.kind == Operand::Label || found->second.kind == Operand::List)
        operand = found->second;
      for (Operand &target : operand.items)
        if (auto label = scopes[index].names.find(target.name); label != scopes[index].names.end())
          target = label->second;
    }
  }

  Lexer lexer;
  Syntax syntax;
  Function function;
  std::vector<Scope> scopes;
  std::vector<int> statementScopes;
  int scope = 0;
  uint32_t sourceFile = 0, sourceLine = 0;
};

} // namespace

std::string Statement::mnemonic() const {
  std::string text = opcode;
  for (const std::string &modifier : modifiers)
    text += "." + modifier;
  return text;
}

Syntax parse(std::string_view ptx) { return Parser(ptx).parseModule(); }

} // namespace tile::sim
