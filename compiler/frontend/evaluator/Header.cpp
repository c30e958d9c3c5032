#include "compiler/frontend/evaluator/Header.h"

#include "compiler/frontend/Limits.h"
#include "compiler/frontend/evaluator/Arithmetic.h"
#include "compiler/frontend/evaluator/Conversions.h"
#include "compiler/frontend/evaluator/Expressions.h"
#include "compiler/frontend/evaluator/Globals.h"
#include "compiler/frontend/evaluator/Indexing.h"
#include "compiler/frontend/evaluator/Loops.h"

namespace tile::frontend {
namespace {

using Kind = Value::Kind;

class Header {
public:
  Header(Context &context, const ast::Declaration &syntax)
      : context(context), syntax(syntax), bindings(context.specialization) {}

  Entry run() {
    entry.name = context.program.entryName(syntax);
    entry.kind =
        syntax.kind == ast::Declaration::Kind::Host ? Entry::Kind::Host : Entry::Kind::Kernel;
    entry.imported = syntax.position.file != 0;
    entry.position = context.program.resolve(syntax.position);
    entry.parameters.resize(syntax.parameters.size());

    for (const ast::Binding &axis : syntax.grid)
      context.gridIndices.push_back(axis.name);
    forEach(syntax.parameters, &Header::checkForm);
    forEach(syntax.tune, &Header::reserve);
    forEach(syntax.grid, &Header::reserve);
    forEach(syntax.parameters, &Header::bindNames);
    forEach(syntax.where, &Header::checkWhere);
    forEach(syntax.constants, &Header::checkConst);
    forEach(syntax.tune, &Header::bindTuned);
    forEach(syntax.parameters, &Header::bindScalar);
    forEach(syntax.parameters, &Header::bindTensor);
    if (!bindings) {
      forEach(syntax.parameters, &Header::describeDefault);
      forEach(syntax.requirements, &Header::describeRequirement);
      findDefaultTuning();
    } else {
      forEach(syntax.requirements, &Header::assumeRequirement);
    }
    if (entry.kind == Entry::Kind::Kernel)
      enterGrid();
    return std::move(entry);
  }

private:
  /// One step for every item. A later step builds on it, so the first step with errors is the last.
  template <typename Item>
  void forEach(const std::vector<Item> &items, void (Header::*visit)(const Item &)) {
    size_t reportCount = context.reports.size();
    for (const Item &item : items) {
      auto position = context.at(item.position);
      if (static_cast<size_t>(&item - items.data()) == limits::items)
        context.fail("a header may have at most " + std::to_string(limits::items) + " of these");
      context.attempt([&] { (this->*visit)(item); });
    }
    if (context.hasErrorsSince(reportCount))
      throw Failure();
  }

  Parameter &described(const ast::Parameter &parameter) {
    return entry.parameters[&parameter - syntax.parameters.data()];
  }

  void reserveName(std::string_view name, Position position) {
    if (name == smCountName)
      context.fail(quoted(name) + " is the device's, and cannot be declared in a header");
    if (auto [first, isNew] = reserved.try_emplace(name, position); !isNew)
      context.fail(quoted(name) + " is declared twice", {{first->second, "the first is here"}});
  }

  void reserve(const ast::Binding &binding) { reserveName(binding.name, binding.position); }

  void checkForm(const ast::Parameter &parameter) {
    reserveName(parameter.name, parameter.position);
    std::string name = quoted(parameter.name);
    if (!parameter.type)
      context.fail(name + " needs a type, such as f32 or T[M, N]");
    bool isTensor = parameter.type->shape.has_value();
    if (isTensor && parameter.type->shape->size() > maxTensorRank)
      context.fail("a tensor may have at most " + std::to_string(maxTensorRank) + " axes");
    if (isTensor && (parameter.isConstant || parameter.defaultValue))
      context.fail(name + " is a tensor, and only a scalar can be 'const' or have a default");
    if (!isTensor && parameter.access != Access::In)
      context.fail(name + " is a scalar, and cannot be written; a tensor of one element is " +
                   std::string(parameter.type->element->text) + "[]");

    using ParameterKind = Parameter::Kind;
    described(parameter) = {std::string(parameter.name),
                            isTensor               ? ParameterKind::Tensor
                            : parameter.isConstant ? ParameterKind::Constant
                                                   : ParameterKind::Scalar,
                            parameter.access, parameter.optional && !parameter.defaultValue};
  }

  bool binds(const ast::Expression &name) {
    return isNewName(context.program, context.scopes, name) && !reserved.contains(name.text);
  }

  void bindNames(const ast::Parameter &parameter) {
    if (binds(*parameter.type->element))
      bindType(*parameter.type->element);
    if (parameter.type->shape)
      for (const ast::Expression *dimension : *parameter.type->shape)
        if (binds(*dimension))
          bindDimension(*dimension);
  }

  void bindType(const ast::Expression &name) {
    if (std::string_view ours = ourWordFor(name.text); parseDType(ours)) {
      auto position = context.at(name.position);
      context.warn(quoted(name.text) + " is no type, so it stands for any; did you mean " +
                   quoted(ours) + "?");
    }
    TypeVariable variable{std::string(name.text)};
    for (const ast::Binding &clause : syntax.where)
      if (clause.name == name.text)
        for (const ast::Expression *candidate : clause.values) {
          auto position = context.at(candidate->position);
          std::optional<DType> type =
              asType(context, evaluate(context, *candidate), "this").known();
          if (!type || context.scopes.find(candidate->text))
            context.fail("'where' takes fixed types");
          variable.allowed.push_back(*type);
        }
    TypeSet type = TypeSet::ofVariable(name.text, variable.allowed);
    if (bindings) {
      auto bound = bindings->types.find(variable.name);
      if (bound == bindings->types.end())
        context.fail("the type " + quoted(name.text) + " is not bound; give it one, as with -D");
      if (!type.contains(bound->second))
        context.fail(type.str() + " cannot be " + std::string(nameOf(bound->second)));
      type = bound->second;
    }
    context.declare({name.text, name.position, Value::ofType(type)});
    entry.types.push_back(std::move(variable));
    typeNames.push_back(name.text);
  }

  std::optional<Scalar> boundConstant(std::string_view name) {
    if (!bindings || !bindings->constants.contains(std::string(name)))
      return std::nullopt;
    return bindings->constants.at(std::string(name));
  }

  /// A scalar that comes from the launch.
  Value input(std::string_view name, TypeSet type, Stage stage, bool isDimension) {
    if (std::optional<Scalar> bound = boundConstant(name))
      return Value::ofTerm(context.terms.constant(convert(*bound, *type.known()), stage));
    if (bindings && stage == Stage::Static)
      context.fail(quoted(name) + " is compiled in, but has no value; give it one, as with -D");
    Value value = Value::ofTerm(context.terms.name(name, type, stage));
    if (Emitter *emitter = context.emit())
      value.ref = emitter->argument(name, *type.known(), isDimension);
    return value;
  }

  void bindDimension(const ast::Expression &name) {
    auto position = context.at(name.position);
    bool isConst = llvm::any_of(
        syntax.constants, [&](const ast::Binding &clause) { return clause.name == name.text; });
    Stage stage = isConst ? Stage::Static : Stage::Dimension;
    context.declare({name.text, name.position, input(name.text, DType::I64, stage, true)});
    entry.dimensions.push_back({std::string(name.text), isConst});
    dimensionNames.push_back(name.text);
  }

  void checkWhere(const ast::Binding &clause) {
    if (!llvm::is_contained(typeNames, clause.name))
      context.fail(quoted(clause.name) + " is not a type variable of the parameters" +
                   suggestion(clause.name, typeNames));
    if (!limitedTypes.insert(clause.name).second)
      context.fail(quoted(clause.name) + " is limited twice");
  }

  void checkConst(const ast::Binding &clause) {
    if (!llvm::is_contained(dimensionNames, clause.name))
      context.fail(quoted(clause.name) + " is not a dimension of the parameters" +
                   suggestion(clause.name, dimensionNames));
  }

  void bindTuned(const ast::Binding &clause) {
    std::vector<Value> candidates;
    for (const ast::Expression *candidate : clause.values) {
      candidates.push_back(evaluate(context, *candidate));
      auto position = context.at(candidate->position);
      if (!candidates.back().constant())
        context.fail(
            "a candidate of 'tune' must be a number or a bool that depends on no argument");
    }
    TypeSet type = commonType(context, candidates, "'tune'");
    Tunable tunable{std::string(clause.name)};
    for (const Value &candidate : candidates)
      tunable.values.push_back(*convertTo(context, candidate, type).constant());
    Value value = bindings && !boundConstant(clause.name)
                      ? context.constant(tunable.values.front())
                      : input(clause.name, type, Stage::Static, false);
    context.declare({clause.name, clause.position, value});
    if (!bindings && !llvm::all_equal(tunable.values))
      context.freelyTuned.insert(clause.name);
    entry.tunables.push_back(std::move(tunable));
  }

  /// Dimensions and defaults are settled before any tuning starts.
  Expr lowerUntuned(const Value &value, std::string_view what) {
    Expr expr = context.lower(value.term);
    std::set<std::string_view> names;
    Terms::namesIn(value.term, names);
    for (const ast::Binding &clause : syntax.tune)
      if (names.contains(clause.name))
        context.fail(std::string(what) + " cannot depend on the tuned name " + quoted(clause.name));
    return expr;
  }

  TypeSet elementType(const ast::Parameter &parameter) {
    const ast::Expression &name = *parameter.type->element;
    auto position = context.at(name.position);
    TypeSet type = asType(context, evaluate(context, name), quoted(name.text));
    described(parameter).type = context.lower(type);
    return type;
  }

  bool isAbsent(const ast::Parameter &parameter) const {
    return bindings && llvm::is_contained(bindings->absent, parameter.name);
  }

  void declareParameter(const ast::Parameter &parameter, Value value) {
    if (isAbsent(parameter))
      value = Value::of(Kind::Absent);
    value.name = parameter.name;
    if (described(parameter).optional && !bindings)
      value.presence = context.terms.present(parameter.name);
    context.declare({parameter.name, parameter.position, std::move(value)});
  }

  void bindScalar(const ast::Parameter &parameter) {
    if (parameter.type->shape)
      return;
    TypeSet type = elementType(parameter);
    Stage stage = parameter.isConstant ? Stage::Static : Stage::Runtime;
    declareParameter(parameter,
                     isAbsent(parameter) ? Value() : input(parameter.name, type, stage, false));
  }

  void bindTensor(const ast::Parameter &parameter) {
    if (!parameter.type->shape)
      return;
    Value tensor = Value::of(Kind::Tensor);
    tensor.type = elementType(parameter);
    tensor.access = parameter.access;
    if (isAbsent(parameter))
      return declareParameter(parameter, tensor);
    for (const ast::Expression *dimension : *parameter.type->shape) {
      auto position = context.at(dimension->position);
      Value extent = asIndex(context, evaluate(context, *dimension), "a dimension");
      if (extent.term->integer().value_or(0) < 0)
        context.fail("a dimension cannot be negative, but is " + extent.term->str());
      tensor.items.push_back(extent);
      if (bindings)
        continue;
      Expr expr = lowerUntuned(extent, "a dimension");
      // A lone name would bind, and only a dimension as it was written may.
      if (expr.kind == Expr::Kind::Name && !llvm::is_contained(dimensionNames, dimension->text))
        expr = {.kind = Expr::Kind::Apply, .fn = Fn::Cast, .operands = {expr}};
      described(parameter).shape.push_back(std::move(expr));
    }
    if (Emitter *emitter = context.emit()) {
      auto known = bindings->tensors.find(std::string(parameter.name));
      TensorClass facts = known == bindings->tensors.end() ? TensorClass() : known->second;
      tensor.ref = emitter->tensor(parameter.name, *tensor.type.known(),
                                   context.refsOf(tensor.items), facts);
    }
    declareParameter(parameter, std::move(tensor));
  }

  void describeDefault(const ast::Parameter &parameter) {
    if (!parameter.defaultValue)
      return;
    auto position = context.at(parameter.defaultValue->position);
    std::string what = "the default of " + quoted(parameter.name);
    Value written = evaluate(context, *parameter.defaultValue);
    Value value = widenTo(context, written, elementType(parameter), what);
    if (Value fits = literalFits(context, written, value.type); !fits.constant()) {
      Value passed = Value::ofTerm(context.terms.present(parameter.name));
      entry.requirements.push_back(
          {context.lower(applyFunction(context, Fn::Or, {passed, fits}).term),
           "that " + what + " fit in " + std::string(value.type.variableName()),
           context.program.resolve(context.position)});
    }
    described(parameter).defaultValue = lowerUntuned(value, what);
    std::set<std::string_view> names;
    Terms::namesIn(value.term, names);
    for (const ast::Parameter &other : syntax.parameters)
      if (&other >= &parameter && other.defaultValue && names.contains(other.name))
        context.fail(what + " cannot use " + quoted(other.name) +
                     ", whose own default comes later");
  }

  void describeRequirement(const ast::Condition &clause) {
    Value condition = evaluate(context, *clause.expression);
    asCondition(context, condition, "a requirement");
    entry.requirements.push_back({context.lower(condition.term), std::string(clause.text),
                                  context.program.resolve(clause.position)});
    std::set<std::string_view> names;
    Terms::namesIn(condition.term, names);
    if (llvm::any_of(syntax.tune,
                     [&](const ast::Binding &tuned) { return names.contains(tuned.name); }))
      tuningRules.push_back(condition.term);
    if (llvm::any_of(dimensionNames, [&](std::string_view name) { return names.contains(name); }))
      for (std::string_view name : names)
        context.freelyTuned.erase(name);
  }

  void assumeRequirement(const ast::Condition &clause) {
    context.attemptIfPresent([&] {
      Value condition = evaluate(context, *clause.expression);
      asCondition(context, condition, "a requirement");
      if (condition.term->integer() == 0)
        context.fail("the requirement " + quoted(clause.text) + " does not hold");
      if (Emitter *emitter = context.emit(); emitter && !condition.constant())
        emitter->assume(condition.ref);
    });
  }

  /// The first combination that every requirement allows, unless that depends on the arguments.
  void findDefaultTuning() {
    constexpr int mostTries = 256;
    for (int attempt = 0; attempt < mostTries; ++attempt) {
      std::map<std::string_view, Scalar> tuning;
      size_t rest = attempt;
      for (auto [clause, tunable] :
           llvm::zip(llvm::reverse(syntax.tune), llvm::reverse(entry.tunables))) {
        tuning[clause.name] = tunable.values[rest % tunable.values.size()];
        rest /= tunable.values.size();
      }
      bool allowed = true;
      context.charge(tuningRules.size() + tuning.size());
      for (const Term *rule : tuningRules) {
        std::optional<Scalar> holds = rule->evaluate(tuning);
        if (!holds || rest > 0)
          return;
        allowed &= holds->asBool();
      }
      if (allowed) {
        context.defaultTuning = std::move(tuning);
        return;
      }
    }
  }

  void addGridAxis(const ast::Binding &axis) {
    if (sequences.size() == limits::gridRank)
      context.fail("a grid may have at most " + std::to_string(limits::gridRank) + " axes");
    Value sequence = evaluate(context, *axis.values[0]);
    auto position = context.at(axis.values[0]->position);
    extents.push_back(lengthOf(context, asSequence(context, sequence, "an axis of the grid")));
    if (!bindings) {
      entry.grid.push_back(context.lower(extents.back().term));
      requirePositive(strideOf(context, sequence));
    }
    sequences.push_back(std::move(sequence));
  }

  /// Tiles without elements would make the grid look empty, and nothing be compiled to refuse them.
  void requirePositive(const Value &size) {
    if (!size.undecided())
      return;
    Value positive = applyFunction(context, Fn::Lt, {context.integer(0), size});
    entry.requirements.push_back({context.lower(positive.term), size.term->str() + " > 0",
                                  context.program.resolve(context.position)});
  }

  void enterGrid() {
    forEach(syntax.grid, &Header::addGridAxis);
    Refs indices(extents.size());
    if (Emitter *emitter = context.emit())
      indices = emitter->grid(context.refsOf(extents));
    context.mode = Context::Mode::Block;
    context.gridIndices.clear();
    for (auto [axis, sequence, ref] : llvm::zip(syntax.grid, sequences, indices)) {
      auto position = context.at(axis.position);
      Value index = Value::ofTerm(context.terms.opaque(DType::I64, Stage::Runtime));
      index.ref = ref;
      Value offset = applyFunction(context, Fn::Mul, {index, strideOf(context, sequence)});
      Value start = applyFunction(context, Fn::Add, {sequence.items[0], offset});
      context.declare({axis.name, axis.position, elementAt(sequence, start)});
    }
  }

  Context &context;
  const ast::Declaration &syntax;
  const Specialization *bindings;
  Entry entry;
  std::map<std::string_view, Position> reserved;
  std::vector<std::string_view> typeNames;
  std::vector<std::string_view> dimensionNames;
  std::set<std::string_view> limitedTypes;
  /// The requirements that mention a tuned name.
  std::vector<const Term *> tuningRules;
  std::vector<Value> sequences;
  std::vector<Value> extents;
};

} // namespace

Entry evaluateHeader(Context &context, const ast::Declaration &entry) {
  context.position = entry.position;
  return Header(context, entry).run();
}

} // namespace tile::frontend
