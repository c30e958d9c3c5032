#include "compiler/frontend/check/Variants.h"

namespace tile::frontend {
namespace {

const Term *negated(Terms &terms, const Term *condition) {
  return terms.apply(Fn::Not, DType::Bool, condition);
}

void addToHost(const Program &program, Terms &terms, Variant &variant, Entry &host,
               std::vector<Report> &reports) {
  const Term *elsewhere = negated(terms, variant.guard);
  if (auto error = llvm::find_if(variant.reports, isError); error != variant.reports.end()) {
    host.requirements.push_back({elsewhere->toExpr(),
                                 "that this be skipped (" + error->message + ")",
                                 program.resolve(error->position)});
    error->isWarning = true;
    error->message += "; a launch whose constants lead here is refused";
    if (!error->isDeliberate)
      reports.push_back(std::move(*error));
    return;
  }
  for (Requirement &assertion :
       llvm::drop_begin(variant.entry.requirements, variant.headerRequirements)) {
    assertion.condition = {.kind = Expr::Kind::Apply,
                           .type = {DType::Bool},
                           .fn = Fn::Or,
                           .operands = {elsewhere->toExpr(), assertion.condition}};
    host.requirements.push_back(std::move(assertion));
  }
  host.body.push_back({.kind = HostStatement::Kind::If,
                       .position = host.position,
                       .value = variant.guard->toExpr(),
                       .thenBody = std::move(variant.entry.body)});
}

} // namespace

Variant Variant::narrowed(Terms &terms, const Split &split, bool value) const {
  const Term *holds = value ? split.condition : negated(terms, split.condition);
  Variant variant{assumptions, guard ? terms.apply(Fn::And, DType::Bool, {guard, holds}) : holds};
  variant.assumptions[split.key] = value;
  return variant;
}

Entry mergeVariants(const Program &program, Terms &terms, std::vector<Variant> variants,
                    std::vector<Report> &reports) {
  auto right = llvm::find_if_not(variants, std::mem_fn(&Variant::failed));
  Variant &shown = right == variants.end() ? variants.front() : *right;
  llvm::append_range(reports, shown.reports);
  if (shown.failed() || shown.entry.kind == Entry::Kind::Kernel || !shown.guard)
    return std::move(shown.entry);

  Entry host = shown.entry;
  host.body.clear();
  host.requirements.resize(shown.headerRequirements);
  for (Variant &variant : variants)
    addToHost(program, terms, variant, host, reports);
  return host;
}

} // namespace tile::frontend
