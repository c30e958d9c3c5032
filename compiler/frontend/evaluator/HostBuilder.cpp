#include "compiler/frontend/evaluator/HostBuilder.h"

#include "compiler/frontend/Limits.h"
#include "compiler/frontend/evaluator/Arithmetic.h"
#include "compiler/frontend/evaluator/Conversions.h"
#include "compiler/frontend/evaluator/Indexing.h"

namespace tile::frontend {
namespace {

using Kind = Value::Kind;

/// The types that the callee's variables can have, given the arguments so far.
class TypeBindings {
public:
  explicit TypeBindings(const Entry &callee) {
    for (const TypeVariable &variable : callee.types)
      types[variable.name] = TypeSet::ofVariable({}, variable.allowed);
  }

  TypeSet of(const TypeRef &type) {
    return type.variable.empty() ? type.fixed : types[type.variable];
  }
  bool isBound(const TypeRef &type) {
    return type.variable.empty() || bound.contains(type.variable);
  }

  void bind(const TypeRef &type, TypeSet actual) {
    if (!isBound(type))
      types[*bound.insert(type.variable).first] = actual;
  }

private:
  std::map<std::string, TypeSet> types;
  std::set<std::string> bound;
};

void checkTensor(Context &context, const Parameter &parameter, const Value &tensor, TypeSet type,
                 const std::string &what) {
  if (!tensor.is(Kind::Tensor))
    failKind(context, tensor, what, "a tensor");
  if (tensor.items.size() != parameter.shape.size())
    context.fail(what + " must have " + counted(parameter.shape.size(), "axis", "axes") +
                 ", but has " + std::to_string(tensor.items.size()));
  if (!tensor.type.overlaps(type))
    context.fail(what + " must hold " + type.str() + ", but holds " + tensor.type.str());
  // A host may read back what its earlier kernels wrote to an `out` tensor.
  if (parameter.access != Access::In && tensor.access == Access::In)
    context.fail(what + " is written, but the tensor passed is read-only");
}

} // namespace

HostStatement &HostBuilder::add(HostStatement::Kind kind) {
  constexpr int cost = 16;
  context.charge(cost);
  return body->emplace_back(HostStatement{kind, context.program.resolve(context.position)});
}

std::string_view HostBuilder::uniqueName(std::string_view hint) {
  return context.terms.keep(std::string(hint.substr(0, hint.find('#'))) + "#" +
                            std::to_string(nameCount++));
}

Value HostBuilder::name(std::string_view hint, const Value &scalar) {
  // A name from inside an `if` could not be used after it. Small formulas and fixed ones stay as
  // they are, so that a requirement or the guard of a variant can take them.
  constexpr int smallSize = 8;
  if (isConditional() || scalar.term->size <= smallSize || !scalar.term->expressible ||
      scalar.term->stage == Stage::Static)
    return scalar;
  Expr value = context.lower(scalar.term);
  std::string_view unique = uniqueName(hint);
  HostStatement &statement = add(HostStatement::Kind::Let);
  statement.name = unique;
  statement.value = std::move(value);
  return Value::ofTerm(context.terms.name(unique, scalar.type, scalar.term->stage));
}

Value HostBuilder::view(const Value &place) {
  const Value &source = place.items[0];
  Value result = source;
  result.items.clear();
  View view{std::string(source.name)};
  size_t axis = 0;
  for (const Value &index : completeIndices(context, place)) {
    if (index.is(Kind::New)) {
      view.indices.push_back({ViewIndex::Kind::New});
      result.items.push_back(context.integer(1));
      continue;
    }
    const Value &extent = source.items[axis++];
    if (index.is(Kind::Whole)) {
      view.indices.push_back({ViewIndex::Kind::Whole});
      result.items.push_back(extent);
    } else if (index.is(Kind::Range)) {
      view.indices.push_back(
          {ViewIndex::Kind::Range,
           {context.lower(index.items[0].term), context.lower(index.items[1].term)}});
      auto cut = [&](const Value &bound, const Value &lowest) {
        return applyFunction(context, Fn::Min,
                             {applyFunction(context, Fn::Max, {bound, lowest}), extent});
      };
      Value begin = cut(index.items[0], context.integer(0));
      result.items.push_back(applyFunction(context, Fn::Sub, {cut(index.items[1], begin), begin}));
    } else if (index.isScalar()) {
      view.indices.push_back(
          {ViewIndex::Kind::Position, {context.lower(asIndex(context, index, "an index").term)}});
    } else {
      failKind(context, index, "an index of a view", "an integer, a range, ':' or 'new'");
    }
  }
  if (result.items.size() > maxTensorRank)
    context.fail("a tensor may have at most " + std::to_string(maxTensorRank) + " axes");
  result.name = uniqueName(source.name);
  HostStatement &statement = add(HostStatement::Kind::Alias);
  statement.name = result.name;
  statement.view = std::move(view);
  return result;
}

Value HostBuilder::scratch(TypeSet type, const Value &shape, const Value &fill) {
  if (!shape.is(Kind::List))
    failKind(context, shape, "'shape' of 'scratch'", "a list of extents such as [N, 2]");
  if (shape.items.size() > maxTensorRank)
    context.fail("a tensor may have at most " + std::to_string(maxTensorRank) + " axes");
  Value tensor = Value::of(Kind::Tensor);
  tensor.type = type;
  tensor.access = Access::InOut;
  tensor.name = uniqueName("scratch");

  HostStatement &statement = add(HostStatement::Kind::Scratch);
  statement.name = tensor.name;
  statement.type = context.lower(type);
  for (const Value &extent : shape.items) {
    tensor.items.push_back(asIndex(context, extent, "an extent"));
    statement.shape.push_back(context.lower(tensor.items.back().term));
  }
  if (fill.given())
    statement.value = context.lower(convertTo(context, asTile(context, fill, "'fill'"), type).term);
  return tensor;
}

Value HostBuilder::either(const Value &condition, const Value &a,
                          std::vector<HostStatement> &thenBody, const Value &b,
                          std::vector<HostStatement> &elseBody) {
  if (a.items.size() != b.items.size() || !a.type.overlaps(b.type))
    context.fail("'if' cannot choose between " + a.str() + " and " + b.str() +
                 ", which differ in type or in the number of axes");
  auto select = [&](const Value &left, const Value &right) {
    return applyFunction(context, Fn::Select, {condition, left, right});
  };
  auto presenceOf = [&](const Value &tensor) {
    return tensor.presence ? Value::ofTerm(tensor.presence) : context.boolean(true);
  };
  Value result = a;
  result.name = uniqueName(a.name);
  result.type = TypeSet::either(a.type, b.type);
  result.access = std::min(a.access, b.access);
  result.presence = select(presenceOf(a), presenceOf(b)).term;
  for (auto [extent, other] : llvm::zip(result.items, b.items))
    extent = select(extent, other);
  for (auto [tensor, side] : {std::pair(&a, &thenBody), std::pair(&b, &elseBody)}) {
    llvm::SaveAndRestore inner(body, side);
    HostStatement &statement = add(HostStatement::Kind::Alias);
    statement.name = result.name;
    statement.view = View{std::string(tensor->name)};
  }
  return result;
}

void HostBuilder::addCall(const ast::Declaration &callee, const std::vector<Argument> &arguments) {
  calls.push_back({&callee, context.position});
  const Entry *header = headerOf(callee);
  if (!header)
    return;
  TypeBindings types(*header);
  std::vector<CallArgument> passed;
  // Tensors bind the types that scalars then convert to.
  for (bool tensors : {true, false}) {
    for (auto [parameter, argument] : llvm::zip(header->parameters, arguments)) {
      const Value &value = argument.value;
      if (!value.given() || (parameter.kind == Parameter::Kind::Tensor) != tensors ||
          (value.is(Kind::Absent) && parameter.optional))
        continue;
      auto position = context.at(argument.position);
      std::string what = "the argument " + quoted(parameter.name) + " of " + quoted(callee.name);
      if (tensors) {
        checkTensor(context, parameter, value, types.of(parameter.type), what);
        types.bind(parameter.type, value.type);
        passed.push_back({parameter.name, View{std::string(value.name)}});
        continue;
      }
      if (!types.isBound(parameter.type))
        types.bind(parameter.type, settle(context, asTile(context, value, what)).type);
      // The runtime converts, and so can tell an optional scalar that is passed on by its name.
      Value converted = widenTo(context, value, types.of(parameter.type), what);
      passed.push_back(
          {parameter.name, std::nullopt, context.lower((value.presence ? value : converted).term)});
    }
  }
  HostStatement &statement = add(HostStatement::Kind::Call);
  statement.name = header->name;
  statement.arguments = std::move(passed);
}

void HostBuilder::addIf(const Value &condition, std::vector<HostStatement> thenBody,
                        std::vector<HostStatement> elseBody) {
  if (thenBody.empty() && elseBody.empty())
    return;
  Expr test = context.lower(condition.term);
  HostStatement &statement = add(HostStatement::Kind::If);
  statement.value = std::move(test);
  statement.thenBody = std::move(thenBody);
  statement.elseBody = std::move(elseBody);
}

std::vector<HostStatement> HostBuilder::collect(const Value &condition, bool holds,
                                                llvm::function_ref<void()> code) {
  if (path.size() >= limits::hostNesting)
    context.fail("conditions in a host are nested more than " +
                 std::to_string(limits::hostNesting) + " deep");
  std::vector<HostStatement> statements;
  llvm::SaveAndRestore inner(body, &statements);
  llvm::SaveAndRestore outerPath(path);
  path.push_back(holds ? applyFunction(context, Fn::Not, condition) : condition);
  code();
  return statements;
}

bool HostBuilder::isOfHeader(const Term *term) {
  if (!term->expressible || term->size > limits::launchExpressionSize ||
      term->depth > limits::launchExpressionDepth)
    return false;
  std::set<std::string_view> used;
  Terms::namesIn(term, used);
  return llvm::none_of(used, [](auto name) { return llvm::is_contained(name, '#'); });
}

void HostBuilder::require(const Value &condition, const std::string &message) {
  Value satisfied = condition;
  for (const Value &elsewhere : path)
    satisfied = applyFunction(context, Fn::Or, {elsewhere, satisfied});
  Expr test = context.lower(satisfied.term);
  if (!isOfHeader(satisfied.term))
    context.fail("a host cannot check this 'static_assert'; state it in a 'require' clause");
  entry.requirements.push_back({std::move(test), message.empty() ? condition.term->str() : message,
                                context.program.resolve(context.position)});
}

} // namespace tile::frontend
