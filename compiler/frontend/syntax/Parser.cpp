#include "compiler/frontend/syntax/Parser.h"

#include "compiler/frontend/Limits.h"
#include "compiler/frontend/syntax/TokenStream.h"

#include "llvm/Support/SaveAndRestore.h"

namespace tile::frontend {
namespace {

using namespace ast;
using llvm::SaveAndRestore;

enum Precedence { None, Range, Or, And, Not, Compare, BitOr, BitXor, BitAnd, Shift, Sum, Product };

constexpr std::pair<std::string_view, Precedence> binaryOperators[] = {
    {"..", Range},  {"or", Or},      {"and", And},   {"==", Compare}, {"!=", Compare},
    {"<", Compare}, {"<=", Compare}, {">", Compare}, {">=", Compare}, {"|", BitOr},
    {"^", BitXor},  {"&", BitAnd},   {"<<", Shift},  {">>", Shift},   {"+", Sum},
    {"-", Sum},     {"*", Product},  {"/", Product}, {"//", Product}, {"%", Product}};

/// In the order of `Declaration::Kind`.
constexpr std::string_view declarationWords[] = {"kernel", "host",  "fn",
                                                 "extern", "const", "import"};
constexpr std::string_view clauseWords[] = {"where", "require", "const", "tune", "grid"};

Precedence precedenceOf(std::string_view spelling) {
  for (auto [text, precedence] : binaryOperators)
    if (text == spelling)
      return precedence;
  return None;
}

class Parser : TokenStream {
public:
  Parser(std::string_view text, int index, std::vector<Report> &reports, File &file)
      : TokenStream(text, index, reports), file(file) {}

  void parseFile() {
    while (!atEnd()) {
      const char *start = token.text.data();
      try {
        if (!accept(";"))
          parseDeclaration();
      } catch (const SyntaxError &) {
        while (!atEnd() && (token.text.data() == start || !atDeclaration()))
          take();
      }
    }
  }

private:
  /// `const` is left out, because a parameter or a clause can start a line with it.
  bool atDeclaration() const {
    return token.startsLine && openBraces == 0 && !token.is("const") &&
           llvm::is_contained(declarationWords, token.text);
  }

  int deeper() {
    if (depth >= limits::nesting)
      abandon("this is nested more than " + std::to_string(limits::nesting) + " levels deep");
    return depth + 1;
  }

  /// Items up to the bracket that closes the current token. Says whether there was a comma.
  template <typename ParseItem>
  bool parseList(std::string_view closing, ParseItem parseItem) {
    Token opening = take();
    SaveAndRestore brackets(inBrackets, true);
    bool comma = false;
    for (size_t count = 0; !token.is(closing); ++count) {
      if (count == limits::items)
        abandon("a list may have at most " + std::to_string(limits::items) + " items");
      parseItem();
      if (!accept(","))
        break;
      comma = true;
    }
    expectClosing(closing, opening);
    return comma;
  }

  //===--- Expressions ---===//

  Expression *make(Expression::Kind kind, const Token &at,
                   std::vector<const Expression *> operands = {}) {
    return &file.expressions.emplace_back(
        Expression{kind, at.position, at.text, {}, std::move(operands)});
  }

  Expression *parseName(std::string_view what) {
    return make(Expression::Kind::Name, expectName(what));
  }

  Expression *parseExpression(int lowest = Range) {
    SaveAndRestore nesting(depth, deeper());
    Expression *left = nullptr;
    if (token.is("not") && lowest <= Not) {
      Token op = take();
      left = make(Expression::Kind::Unary, op, {parseExpression(Not)});
    } else {
      left = parseUnary();
    }
    for (Precedence last = None; !atLineEnd();) {
      Precedence precedence = precedenceOf(token.text);
      if (precedence < lowest)
        break;
      if (precedence == last && precedence == Compare)
        fail(token.position, "comparisons do not chain; join them with 'and'");
      Token op = take();
      left = make(Expression::Kind::Binary, op, {left, parseExpression(precedence + 1)});
      last = precedence;
    }
    return left;
  }

  Expression *parseUnary() {
    if (!token.is("-") && !token.is("+") && !token.is("~"))
      return parsePostfix();
    SaveAndRestore nesting(depth, deeper());
    Token op = take();
    return make(Expression::Kind::Unary, op, {parseUnary()});
  }

  Expression *parsePostfix() {
    SaveAndRestore nesting(depth);
    Token start = token;
    Expression *result = parsePrimary();
    while (!atLineEnd()) {
      if (token.is("(")) {
        result = make(Expression::Kind::Call, start, {result});
        parseList(")", [&] { result->operands.push_back(parseArgument(*result)); });
      } else if (token.is("[")) {
        result = make(Expression::Kind::Index, start, {result});
        parseList("]", [&] { result->operands.push_back(parseIndex()); });
      } else if (accept(".")) {
        result = make(Expression::Kind::Member, expectName("a name after '.'"), {result});
      } else {
        break;
      }
      depth = deeper();
    }
    return result;
  }

  Expression *parseArgument(const Expression &call) {
    std::string_view label;
    if (atName() && following.is("=")) {
      label = take().text;
      take();
    } else if (!call.operands.back()->label.empty() && !token.startsLine) {
      fail(token.position, "an argument by position cannot follow one by name");
    } else if (!call.operands.back()->label.empty()) {
      failExpecting("')' or an argument by name");
    }
    Expression *argument = parseExpression();
    argument->label = label;
    return argument;
  }

  Expression *parseIndex() {
    Expression *index = token.is(":") ? make(Expression::Kind::Whole, take()) : parseExpression();
    if (token.is(":") ||
        (index->kind == Expression::Kind::Whole && token.kind == Token::Kind::Number))
      fail(token.position, "a range is written 'begin..end'");
    return index;
  }

  Expression *parsePrimary() {
    if (token.kind == Token::Kind::Number) {
      std::optional<Scalar> value = numberValue(token.text);
      if (!value)
        fail(token.position, "this number is malformed, or does not fit in 64 bits");
      Expression *number = make(Expression::Kind::Number, take());
      number->number = *value;
      return number;
    }
    if (token.kind == Token::Kind::String)
      return make(Expression::Kind::String, take());
    if (token.is("if"))
      return parseIf();
    if (token.is("//"))
      fail(token.position, "'//' divides; a comment starts with '#'");
    if (!token.is("(") && !token.is("["))
      return parseName("an expression");

    bool round = token.is("(");
    Expression *group = make(round ? Expression::Kind::Tuple : Expression::Kind::List, token);
    Expression *last = nullptr;
    bool comma =
        parseList(round ? ")" : "]", [&] { group->operands.push_back(last = parseExpression()); });
    return round && last && !comma ? last : group;
  }

  Expression *parseIf() {
    Expression *result = make(Expression::Kind::If, take());
    result->operands = {parseExpression()};
    result->thenBlock = parseBlock();
    if (token.is("elif") && !token.startsLine)
      fail(token.position, "write 'else if'");
    if (!accept("else"))
      return result;
    if (token.is("if")) {
      SaveAndRestore nesting(depth, deeper());
      Statement &arm = makeStatement(Statement::Kind::Evaluate);
      arm.value = parseIf();
      result->elseBlock = {&arm};
    } else {
      result->elseBlock = parseBlock();
    }
    return result;
  }

  TypeSyntax parseType() {
    TypeSyntax type{parseName("a type")};
    if (token.is("[")) {
      type.shape.emplace();
      parseList("]", [&] { type.shape->push_back(parseExpression()); });
    }
    return type;
  }

  //===--- Statements ---===//

  Statement &makeStatement(Statement::Kind kind) {
    return file.statements.emplace_back(Statement{kind, token.position});
  }

  bool atStatementEnd() const {
    return token.startsLine || token.is(";") || token.is("}") || atEnd();
  }

  /// Knows some habits from other languages.
  [[noreturn]] void failAtStatementEnd() {
    if (token.is("if"))
      fail(token.position, "a choice is written 'if c { a } else { b }'");
    if (token.is(","))
      fail(token.position, "a tuple needs '(' and ')'");
    if (previous.is("assert") || previous.is("print"))
      fail(token.position, "the arguments of " + quoted(previous.text) + " need '(' and ')'");
    if (previous.is("const") || previous.is("fn"))
      fail(previous.position, quoted(previous.text) + " cannot be declared inside a body" +
                                  (previous.is("const") ? "; use 'let'" : ""));
    failExpecting("the end of the statement");
  }

  Block parseBlock() {
    Token opening = token;
    expect("{");
    SaveAndRestore brackets(inBrackets, false);
    int level = openBraces;
    Block block;
    while (!token.is("}") && !atEnd()) {
      const char *start = token.text.data();
      try {
        if (accept(";"))
          continue;
        block.push_back(&parseStatement());
        if (!atStatementEnd() && !previous.is("}"))
          failAtStatementEnd();
      } catch (const SyntaxError &) {
        while (!atEnd() && (token.text.data() == start || openBraces > level || !atStatementEnd()))
          take();
        if (atEnd())
          throw;
      }
    }
    expectClosing("}", opening);
    return block;
  }

  Expression *parsePattern() {
    if (!token.is("("))
      return parseName("a name");
    SaveAndRestore nesting(depth, deeper());
    Expression *tuple = make(Expression::Kind::Tuple, token);
    parseList(")", [&] { tuple->operands.push_back(parsePattern()); });
    return tuple;
  }

  Statement &parseStatement() {
    using Kind = Statement::Kind;
    Statement &statement = makeStatement(Kind::Evaluate);
    if (accept("let") || accept("var")) {
      statement.kind = previous.is("let") ? Kind::Let : Kind::Var;
      statement.target = parsePattern();
      if (accept(":"))
        statement.type = parseType();
      expect("=");
      statement.value = parseExpression();
    } else if (token.is("for") || token.is("while") ||
               (token.is("static") && following.is("for"))) {
      parseLoop(statement);
    } else if (accept("break") || accept("continue")) {
      statement.kind = previous.is("break") ? Kind::Break : Kind::Continue;
      if (loops.empty())
        fail(statement.position, quoted(previous.text) + " is outside any loop");
      loops.back()->exits |= statement.kind == Kind::Break;
    } else if (accept("return")) {
      statement.kind = Kind::Return;
      for (Statement *loop : loops)
        loop->exits = true;
      if (!atStatementEnd())
        statement.value = parseExpression();
    } else {
      statement.value = parseExpression();
      parseAssignment(statement);
    }
    return statement;
  }

  void parseAssignment(Statement &statement) {
    if (token.kind != Token::Kind::Symbol || !token.text.ends_with('=') || token.startsLine)
      return;
    statement.kind = Statement::Kind::Assign;
    statement.position = token.position;
    statement.combiner = token.text.substr(0, token.text.size() - 1);
    take();
    statement.target = statement.value;
    noteAssigned(*statement.target);
    statement.value = parseExpression();
  }

  void noteAssigned(const Expression &target) {
    if (target.kind == Expression::Kind::Tuple) {
      for (const Expression *item : target.operands)
        noteAssigned(*item);
    } else if (target.kind == Expression::Kind::Name) {
      for (Statement *loop : loops)
        loop->assigned.insert(target.text);
    } else if (target.kind != Expression::Kind::Index) {
      fail(target.position, "only a 'var' or elements of a tensor can be assigned");
    }
  }

  void parseLoop(Statement &statement) {
    SaveAndRestore nesting(depth, deeper());
    SaveAndRestore outer(loops);
    if (accept("while")) {
      statement.kind = Statement::Kind::While;
      loops.push_back(&statement);
      statement.value = parseExpression();
    } else {
      statement.kind = accept("static") ? Statement::Kind::StaticFor : Statement::Kind::For;
      take();
      statement.target = parseName("a name for the loop's index");
      expect("in");
      statement.value = parseExpression();
      loops.push_back(&statement);
    }
    statement.body = parseBlock();
  }

  //===--- Declarations ---===//

  ast::Parameter parseParameter() {
    ast::Parameter parameter;
    if (following.kind == Token::Kind::Word) {
      if (accept("out") || accept("inout"))
        parameter.access = previous.is("out") ? Access::Out : Access::InOut;
      else
        parameter.isConstant = accept("const");
    }
    parameter.position = token.position;
    parameter.name = expectName("a parameter's name").text;
    parameter.optional = accept("?");
    if (accept(":"))
      parameter.type = parseType();
    if (accept("="))
      parameter.defaultValue = parseExpression();
    return parameter;
  }

  Binding parseBinding(std::string_view clause) {
    Binding binding{token.text, token.position};
    expectName("a name");
    if (clause == "const")
      return binding;
    expect("in");
    if (clause == "grid") {
      binding.values = {parseExpression()};
      return binding;
    }
    if (!token.is("("))
      failExpecting("a list of candidates in '(' and ')'");
    parseList(")", [&] { binding.values.push_back(parseExpression()); });
    if (binding.values.empty())
      fail(previous.position, quoted(binding.name) + " needs at least one candidate");
    return binding;
  }

  Condition parseCondition() {
    Token first = token;
    const Expression *expression = parseExpression();
    return {expression, first.position, {first.text.begin(), previous.text.end()}};
  }

  void parseClauses(Declaration &entry) {
    while (token.kind == Token::Kind::Word) {
      std::string_view clause = token.text;
      if (!llvm::is_contained(clauseWords, clause))
        fail(token.position,
             "expected a clause or '{', found " + quoted(clause) + suggestion(clause, clauseWords));
      if (clause == "grid" && entry.kind == Declaration::Kind::Host)
        fail(token.position, "a host has no grid; the kernels that it calls have their own");
      take();
      do {
        if (clause == "require")
          entry.requirements.push_back(parseCondition());
        else if (clause == "where" || clause == "const")
          (clause == "where" ? entry.where : entry.constants).push_back(parseBinding(clause));
        else
          (clause == "tune" ? entry.tune : entry.grid).push_back(parseBinding(clause));
      } while (accept(",") && !token.is("{"));
      accept(";");
    }
  }

  std::string parsePath() {
    if (token.kind != Token::Kind::String)
      failExpecting("a path in double quotes");
    return stringValue(take().text);
  }

  /// What follows the word that starts a declaration, up to the clauses or the body.
  Declaration parseHeading(Declaration::Kind kind) {
    using Kind = Declaration::Kind;
    if (kind == Kind::Extern)
      expect("fn");
    Token name = expectName("a name");
    Declaration declaration{kind, name.text, name.position};
    if (kind == Kind::Constant) {
      expect("=");
      declaration.value = parseExpression();
      if (!atStatementEnd())
        failExpecting("the end of the line");
      return declaration;
    }

    if (!token.is("("))
      failExpecting("'('");
    parseList(")", [&] { declaration.parameters.push_back(parseParameter()); });
    if (kind == Kind::Extern) {
      expect("->");
      declaration.results = {parseType()};
      expect("from");
      declaration.path = parsePath();
    } else if (kind == Kind::Function && accept("->")) {
      if (token.is("("))
        parseList(")", [&] { declaration.results.push_back(parseType()); });
      else
        declaration.results = {parseType()};
    }
    return declaration;
  }

  void parseDeclaration() {
    using Kind = Declaration::Kind;
    if (token.kind != Token::Kind::Word)
      failExpecting("a declaration");
    const auto *known = llvm::find(declarationWords, token.text);
    if (known == std::end(declarationWords))
      fail(token.position, "expected kernel, host, fn, extern, import or const, found " +
                               quoted(token.text) + suggestion(token.text, declarationWords));
    Token word = take();
    if (word.is("import")) {
      Position position = token.position;
      file.imports.push_back({parsePath(), position});
      return;
    }
    Declaration declaration = parseHeading(static_cast<Kind>(known - declarationWords));
    declaration.heading = {word.text.begin(), previous.text.end()};
    if (declaration.isEntry())
      parseClauses(declaration);
    if (declaration.isEntry() || declaration.kind == Kind::Function)
      declaration.body = parseBlock();
    file.declarations.push_back(std::move(declaration));
  }

  File &file;
  int depth = 0;
  std::vector<Statement *> loops;
};

} // namespace

std::unique_ptr<File> parse(std::string_view text, int file, std::vector<Report> &reports) {
  auto result = std::make_unique<File>();
  if (text.size() > limits::sourceBytes) {
    reports.push_back({{file, 1, 1},
                       "this file has " + std::to_string(text.size()) +
                           " bytes, and the limit is " + std::to_string(limits::sourceBytes)});
    return result;
  }
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    reports.push_back({{file, 1, 1}, "this file is in UTF-16; save it as UTF-8"});
    return result;
  }
  try {
    Parser(text, file, reports, *result).parseFile();
  } catch (const ParseAbandoned &) {
    return result;
  }
  return result;
}

} // namespace tile::frontend
