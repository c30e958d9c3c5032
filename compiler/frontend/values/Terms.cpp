#include "compiler/frontend/values/Terms.h"

#include "compiler/frontend/Limits.h"

namespace tile::frontend {
namespace {

/// A sum of products of terms, in wrapping arithmetic. Factors are kept latest first, so the first
/// product holds the latest term of all.
class Polynomial {
public:
  using Product = std::vector<const Term *>;

  void add(Product product, uint64_t coefficient) {
    std::erase_if(product, [&](const Term *factor) {
      coefficient *= factor->integer().value_or(1);
      return factor->integer().has_value();
    });
    llvm::sort(product, later);
    uint64_t &sum = products[product];
    sum += coefficient;
    if (sum == 0)
      products.erase(product);
  }

  /// Opens up the latest term that is a sum or a product. Going from the latest cancels a shared
  /// operand before looking inside it, however large it is.
  bool expandOne() {
    const Term *latest = nullptr;
    Product chosen;
    for (const auto &[product, coefficient] : products) {
      auto factor = llvm::find_if(product, isExpandable);
      if (factor != product.end() && (!latest || later(*factor, latest))) {
        latest = *factor;
        chosen = product;
      }
    }
    if (!latest)
      return false;
    uint64_t coefficient = products.extract(chosen).mapped();
    chosen.erase(llvm::find(chosen, latest));
    auto addTimes = [&](llvm::ArrayRef<const Term *> factors, uint64_t scale) {
      Product product = chosen;
      llvm::append_range(product, factors);
      add(product, coefficient * scale);
    };
    llvm::ArrayRef<const Term *> operands = latest->operands;
    if (latest->fn == Fn::Add || latest->fn == Fn::Sub) {
      addTimes(operands[0], 1);
      addTimes(operands[1], latest->fn == Fn::Add ? 1 : -1);
    } else {
      addTimes(operands, latest->fn == Fn::Neg ? -1 : 1);
    }
    return true;
  }

  static bool later(const Term *a, const Term *b) { return a->id > b->id; }

  struct Order {
    bool operator()(const Product &a, const Product &b) const {
      return std::lexicographical_compare(a.begin(), a.end(), b.begin(), b.end(), later);
    }
  };
  std::map<Product, uint64_t, Order> products;

private:
  static bool isExpandable(const Term *term) {
    if (term->kind != Term::Kind::Apply)
      return false;
    if (term->fn != Fn::Cast)
      return llvm::is_contained({Fn::Add, Fn::Sub, Fn::Mul, Fn::Neg}, term->fn);
    auto keepsValue = [](DType from, DType to) {
      bool keeps = isInteger(from) && (to == DType::I64 || widens(from, to));
      return keeps ? std::optional(to) : std::nullopt;
    };
    return !TypeSet::map(term->operands[0]->type, term->type, keepsValue).empty();
  }
};

std::string_view symbolOf(Fn fn) {
  constexpr std::pair<Fn, std::string_view> symbols[] = {
      {Fn::Add, "+"}, {Fn::Sub, "-"},  {Fn::Mul, "*"},  {Fn::FloorDiv, "//"},
      {Fn::Mod, "%"}, {Fn::Shl, "<<"}, {Fn::Shr, ">>"}, {Fn::Eq, "=="},
      {Fn::Ne, "!="}, {Fn::Lt, "<"},   {Fn::Le, "<="}};
  for (auto [candidate, symbol] : symbols)
    if (candidate == fn)
      return symbol;
  return {};
}

} // namespace

std::optional<Scalar> Term::constant() const {
  return kind == Kind::Constant ? std::optional(value) : std::nullopt;
}

std::optional<int64_t> Term::integer() const {
  if (kind != Kind::Constant || isFloat(value.type))
    return std::nullopt;
  return value.asInt();
}

const Term *Term::bare() const {
  bool wraps = kind == Kind::Apply && fn == Fn::Cast && type.sameAs(operands[0]->type);
  return wraps ? operands[0] : this;
}

const Term *Term::negated() const {
  return kind == Kind::Apply && fn == Fn::Not ? operands[0] : nullptr;
}

std::string Term::str() const {
  constexpr int largestShown = 24;
  if (kind == Kind::Constant)
    return value.str();
  if (kind == Kind::Name)
    return std::string(name);
  if (kind == Kind::Present)
    return "present(" + std::string(name) + ")";
  if (kind == Kind::IsType)
    return std::string(name) + " == " + std::string(nameOf(value.type));
  if (kind == Kind::Opaque || size > largestShown)
    return "?";
  if (fn == Fn::Cast)
    return operands[0]->str();

  std::string_view symbol = symbolOf(fn);
  std::string text;
  for (const Term *operand : operands) {
    if (!text.empty())
      text += symbol.empty() ? ", " : " " + std::string(symbol) + " ";
    const Term *inner = operand->bare();
    bool enclose = !symbol.empty() && inner->kind == Kind::Apply && !symbolOf(inner->fn).empty();
    text += enclose ? "(" + inner->str() + ")" : inner->str();
  }
  return symbol.empty() ? std::string(nameOf(fn)) + "(" + text + ")" : text;
}

Expr Term::toExpr() const {
  if (bare() != this)
    return bare()->toExpr();
  constexpr Expr::Kind kinds[] = {Expr::Kind::Literal, Expr::Kind::Name, Expr::Kind::Present,
                                  Expr::Kind::IsType, Expr::Kind::Apply};
  Expr expr{kinds[static_cast<int>(kind)], *type.reference(), value, std::string(name), fn};
  for (const Term *operand : operands)
    expr.operands.push_back(operand->toExpr());
  return expr;
}

std::optional<Scalar> Term::evaluate(const std::map<std::string_view, Scalar> &names) const {
  if (auto found = names.find(name); kind == Kind::Name && found != names.end())
    return found->second;
  if (kind != Kind::Apply || !type.known() || size > limits::launchExpressionDepth)
    return constant();
  llvm::SmallVector<Scalar, 3> values;
  for (const Term *operand : operands) {
    std::optional<Scalar> known = operand->evaluate(names);
    if (!known)
      return std::nullopt;
    values.push_back(*known);
  }
  return tile::apply(fn, *type.known(), values);
}

Stage latestStage(llvm::ArrayRef<const Term *> terms) {
  Stage stage = Stage::Static;
  for (const Term *term : terms)
    stage = std::max(stage, term->stage);
  return stage;
}

std::optional<size_t> unchangedOperand(Fn fn, llvm::ArrayRef<const Term *> operands) {
  if (fn == Fn::Select) {
    if (std::optional<int64_t> condition = operands[0]->integer())
      return *condition ? 1 : 2;
    if (operands[1]->type.known() == DType::Bool && operands[1]->integer() == 1 &&
        operands[2]->integer() == 0)
      return 0;
    return operands[1] == operands[2] ? std::optional<size_t>(1) : std::nullopt;
  }
  for (size_t side = 0; operands.size() == 2 && side < 2; ++side) {
    std::optional<int64_t> constant = operands[side]->integer();
    if (!constant)
      continue;
    if ((fn == Fn::And || fn == Fn::Or) && operands[side]->value.type == DType::Bool)
      return *constant == (fn == Fn::And) ? 1 - side : side;
    bool neutralZero = fn == Fn::Add || (side == 1 && fn == Fn::Sub);
    bool neutralOne = fn == Fn::Mul || (side == 1 && (fn == Fn::FloorDiv || fn == Fn::CeilDiv));
    if ((neutralZero && constant == 0) || (neutralOne && constant == 1))
      return 1 - side;
  }
  return std::nullopt;
}

const Term *Terms::add(Term term) {
  term.id = storage.size();
  term.expressible = term.kind != Term::Kind::Opaque && term.type.reference();
  for (const Term *operand : term.operands) {
    term.size = std::min(term.size + operand->size, limits::launchExpressionSize + 1);
    term.depth = std::max(term.depth, operand->depth + 1);
    term.expressible &= operand->expressible;
  }
  return &storage.emplace_back(std::move(term));
}

const Term *Terms::intern(Term term) {
  std::optional<DType> type = term.type.known();
  bool applies = term.kind == Term::Kind::Apply;
  if (applies && !term.type.reference())
    return add(std::move(term));
  std::array<uint64_t, 5> fields = {0, term.value.bits};
  for (auto field : {uint8_t(term.kind), uint8_t(term.stage), uint8_t(term.fn),
                     uint8_t(type.value_or(DType::Bool)), uint8_t(term.value.type)})
    fields[0] = fields[0] << 8 | field;
  for (auto [index, operand] : llvm::enumerate(term.operands))
    fields[2 + index] = operand->id;
  const Term *&slot = interned[{fields, applies && !type ? term.type.variableName() : term.name}];
  if (!slot)
    slot = add(std::move(term));
  return slot;
}

const Term *Terms::constant(Scalar value, Stage stage) {
  return intern({.kind = Term::Kind::Constant, .stage = stage, .type = value.type, .value = value});
}

const Term *Terms::name(std::string_view name, TypeSet type, Stage stage) {
  return intern({.kind = Term::Kind::Name, .stage = stage, .type = type, .name = name});
}

const Term *Terms::present(std::string_view parameter) {
  return intern({Term::Kind::Present, Stage::Static, Fn::Add, DType::Bool, {}, parameter});
}

const Term *Terms::isType(std::string_view variable, DType type) {
  return intern({Term::Kind::IsType, Stage::Static, Fn::Add, DType::Bool, {type, 0}, variable});
}

const Term *Terms::opaque(TypeSet type, Stage stage, llvm::ArrayRef<const Term *> operands) {
  return add({.stage = stage, .type = type, .operands{operands.begin(), operands.end()}});
}

const Term *Terms::apply(Fn fn, TypeSet type, llvm::ArrayRef<const Term *> operands) {
  Stage stage = latestStage(operands);
  llvm::SmallVector<Scalar, 3> values;
  for (const Term *operand : operands)
    if (operand->constant())
      values.push_back(operand->value);
  if (values.size() == operands.size() && type.known())
    return constant(tile::apply(fn, *type.known(), values), stage);
  if (const Term *twice = fn == Fn::Not ? operands[0]->negated() : nullptr)
    return atStage(twice, stage);
  if (std::optional<size_t> same = unchangedOperand(fn, operands))
    return atStage(operands[*same], stage);
  return intern({Term::Kind::Apply, stage, fn, type, {}, {}, {operands.begin(), operands.end()}});
}

const Term *Terms::atStage(const Term *term, Stage stage) {
  if (term->stage == stage)
    return term;
  if (term->constant())
    return constant(term->value, stage);
  term = term->bare();
  if (term->stage == stage)
    return term;
  return intern({Term::Kind::Apply, stage, Fn::Cast, term->type, {}, {}, {term}});
}

const Term *Terms::difference(const Term *left, const Term *right) {
  constexpr int mostExpansions = 64;
  Polynomial polynomial;
  polynomial.add({left}, 1);
  polynomial.add({right}, -1);
  for (int step = 0; step < mostExpansions && polynomial.expandOne(); ++step)
    work += polynomial.products.size();

  const Term *sum = integer(0);
  for (const auto &[product, coefficient] : llvm::reverse(polynomial.products)) {
    const Term *part = integer(coefficient);
    for (const Term *factor : product) {
      if (factor->type.known() != DType::I64)
        factor = apply(Fn::Cast, DType::I64, factor);
      part = apply(Fn::Mul, DType::I64, {part, factor});
    }
    sum = apply(Fn::Add, DType::I64, {sum, part});
  }
  return sum;
}

void Terms::namesIn(const Term *term, std::set<std::string_view> &names) {
  if (term->kind == Term::Kind::Name)
    names.insert(term->name);
  for (const Term *operand : term->operands)
    namesIn(operand, names);
}

void Terms::collectNames(const Term *term, std::set<std::string_view> &names) {
  collected.resize(storage.size());
  llvm::SmallVector<const Term *> pending = {term};
  while (!pending.empty()) {
    const Term *next = pending.pop_back_val();
    if (collected[next->id])
      continue;
    collected[next->id] = true;
    if (next->kind == Term::Kind::Name)
      names.insert(next->name);
    llvm::append_range(pending, next->operands);
  }
}

} // namespace tile::frontend
