#include "model/lowering.h"
#include "types.h"

namespace clsan::rewriter {

using llvm::dyn_cast;

namespace {

// Empty if any is missing, as the fourth of a 3-vector is.
Lanes Select(const Lanes& lanes, const clang::ExtVectorElementExpr& components) {
  llvm::SmallVector<uint32_t> places;
  components.getEncodedElementAccess(places);
  Lanes selected;
  for (const uint32_t place : places) {
    if (place >= lanes.size()) return {};
    selected.push_back(lanes[place]);
  }
  return selected;
}

}  // namespace

Lanes Lowering::VariablesOf(const clang::Expr& lvalue) const {
  if (const auto* components = dyn_cast<clang::ExtVectorElementExpr>(lvalue.IgnoreParens()))
    return components->isArrow() ? Lanes() : Select(VariablesOf(*components->getBase()), *components);
  const auto found = variables_.find(NamedVariable(&lvalue));
  return found == variables_.end() ? Lanes() : found->second;
}

Lanes Lowering::OfComponents(const clang::ExtVectorElementExpr& components) {
  return Select(Value(*components.getBase()), components);
}

proof::Operand Lowering::Object(int64_t size) {
  return Emit(
      {.op = size == 0 ? Op::kUndefined : Op::kVariableObject, .type = LaneType(ast_.VoidPtrTy), .number = size});
}

Lowering::Target Lowering::Locate(const clang::Expr& lvalue) {
  Target target{.lvalue = lvalue.IgnoreParens(), .variables = VariablesOf(lvalue)};
  if (!target.variables.empty()) return target;
  // Such as `__real__ i`, which stands for the variable.
  if (const auto* unary = dyn_cast<clang::UnaryOperator>(target.lvalue))
    is_opaque_ = is_opaque_ || unary->getOpcode() != clang::UO_Deref;
  target.place = Place::Of(ast_, lvalue);
  if (!target.place) {
    const bool is_text = llvm::isa<clang::StringLiteral, clang::PredefinedExpr>(target.lvalue);
    if (!is_text) LowerOperands(*target.lvalue);
    target.base = target.address = Object(is_text ? SizeOf(ast_, lvalue.getType()) : 0);
    return target;
  }
  const Place& place = *target.place;
  if (variables_.contains(place.variable)) target.variables_in_doubt = variables_[place.variable];
  // A pointer to an element may go anywhere in the variable.
  const bool is_in_member = walked_->sites.contains(target.lvalue) && place.IsInMember();
  target.base = is_in_member     ? Object(place.member_size)
                : place.variable ? Object(SizeOf(ast_, place.variable->getType()))
                                 : Value(*place.pointer)[0];
  const int64_t offset = place.offset - (is_in_member ? place.member_offset : 0);
  target.address = offset == 0 ? target.base : Offset(target.base, Constant(kLong, offset), 1);
  for (const Place::Step& step : place.steps) {
    if (!step.index) continue;
    const Lanes index = Value(*step.index);
    target.address = Offset(target.address, index.size() == 1 ? index[0] : Emit(Op::kUndefined, kLong), step.stride);
  }
  return target;
}

const std::vector<Site>& Lowering::TakeSites(const clang::Expr& access) {
  static const std::vector<Site> none;
  const auto found = walked_->sites.find(&access);
  modelled_.insert(&access);
  return found == walked_->sites.end() ? none : found->second;
}

void Lowering::Access(const Site& site, Operand address, Operand base, bool is_global, proof::Coverage coverage) {
  Emit({.op = Op::kAccess,
        .mode = static_cast<uint8_t>(site.mode),
        .alignment = static_cast<uint16_t>(site.alignment),
        .is_global = is_global,
        .coverage = coverage,
        .a = address,
        .b = base,
        .index = site.number,
        .number = site.size});
}

void Lowering::Touch(const Target& target) {
  if (!target.place) return;
  const Place& place = *target.place;
  const clang::QualType type = target.lvalue->getType();
  const auto* vector = type->getAs<clang::VectorType>();
  const bool is_part = (vector && place.is_components) || place.size != SizeOf(ast_, type);
  const bool has_padding = type->isRecordType() || (vector && vector->getNumElements() == 3);
  const proof::Coverage coverage = is_part       ? proof::Coverage::kSomeBytes
                                   : has_padding ? proof::Coverage::kFirstByte
                                                 : proof::Coverage::kEveryByte;
  for (const Site& site : TakeSites(*target.lvalue))
    Access(site, target.address, target.base, place.pointer && SpaceBehind(place.pointer->getType()) == kGlobalSpace,
           coverage);
}

Lanes Lowering::Read(const Target& target) {
  if (!target.variables.empty()) return Get(target.variables);
  const clang::QualType type = target.lvalue->getType();
  const Place* place = target.place ? &*target.place : nullptr;
  const auto loaded = [&] {
    return type.getAddressSpace() == clang::LangAS::opencl_constant ? Unknown(type, Op::kUnknown)
                                                                    : Unknown(type, Op::kLoad, target.base);
  };
  if (!place || !place->IsSurelyInside(ast_) || !type->isIntegerType() || LaneCount(type) != 1 ||
      type.isVolatileQualified() || place->size != SizeOf(ast_, type))
    return loaded();
  if (unchanged_structures_.contains(place->variable)) {
    return {Emit({.op = Op::kScalarArgument,
                  .type = LaneType(type),
                  .index = llvm::cast<clang::ParmVarDecl>(place->variable)->getFunctionScopeIndex(),
                  .number = place->offset})};
  }
  const bool is_constant = place->steps.empty() && type.getAddressSpace() == clang::LangAS::opencl_constant;
  const clang::Expr* value = is_constant ? place->variable->getAnyInitializer() : nullptr;
  return value ? Evaluated(*value) : loaded();
}

void Lowering::Write(const Target& target, const Lanes& values) {
  Set(target.variables, values);
  Set(target.variables_in_doubt, {});
}

}  // namespace clsan::rewriter
