#include "checks/kernels/fault_buffer_layout.h"
#include "support/text.h"
#include "types.h"
#include "walk/access_walk.h"

namespace clsan::rewriter {

namespace {

using llvm::dyn_cast;

constexpr size_t kLongestExpression = 200;

}  // namespace

std::optional<Place> AccessWalk::PlaceToCheck(const clang::Expr& lvalue) {
  const bool is_subscript = llvm::isa<clang::ArraySubscriptExpr>(lvalue.IgnoreParens());
  std::optional<Place> place = Place::Of(ast_, lvalue);
  if (place && (place->size == 0 || place->IsSurelyInside(ast_))) return std::nullopt;
  if (place && !lvalue.getType()->isOpenCLSpecificType()) return place;
  if (is_subscript) NoteGap(place ? "arrays of events" : "subscripts of arrays that have no name");
  return std::nullopt;
}

const Site& AccessWalk::AddSite(const clang::Expr& access, Site site) {
  const Span span = source_.SpanOf(access.IgnoreParens()->getSourceRange());
  std::string expression(source_.Original(span).substr(0, kLongestExpression));
  std::replace(expression.begin(), expression.end(), '\n', ' ');
  site.number = static_cast<uint32_t>(result_.sites.size());
  result_.sites.push_back({input_.PlaceOf(span.begin), function_->getNameAsString(), std::move(expression)});
  return walked_->sites[access.IgnoreParens()].emplace_back(site);
}

std::string AccessWalk::IdOf(const Site& site) const { return Cat(result_.first_id + site.number, "U"); }

std::string AccessWalk::SwitchOf(const Site& site) { return Cat("__clsan_site", site.number); }

MemoryAccess AccessWalk::Describe(const Site& site, clang::QualType pointer_type,
                                  const std::pair<std::string, std::string>& pointer, std::string offset) const {
  return {IdOf(site),     pointer.second, Cat("(size_t)", pointer.first), std::move(offset), site.size,
          site.alignment, site.mode,      SpaceBehind(pointer_type)};
}

std::string AccessWalk::AskEmitters(const Site& site, const std::function<std::string(const Emitter&)>& ask) {
  std::vector<std::string> conditions;
  for (const Emitter* emitter : Emitters()) {
    if (const std::string condition = ask(*emitter); !condition.empty())
      conditions.push_back(Cat("(!(", SwitchOf(site), " & ", emitter->Bit(), ") || ", condition, ")"));
  }
  return Join(conditions, " && ");
}

std::string AccessWalk::Allows(const Site& site, const MemoryAccess& access) {
  return AskEmitters(site, [&](const Emitter& emitter) { return emitter.Allows(access); });
}

std::string AccessWalk::OffsetOf(const Place& place, const std::function<std::string(const clang::Expr&)>& index) {
  std::string offset = Cat("(ulong)", place.offset, "L");
  for (const Place::Step& step : place.steps) {
    // Addresses wrap at their own width.
    if (step.index) offset += Cat(" + (ulong)(ptrdiff_t)", index(*step.index), " * ", step.stride);
  }
  return offset;
}

AccessWalk::Guarded AccessWalk::Guard(const clang::Expr& lvalue, const Place& place, int mode) {
  Guarded guarded;
  // A variable's address is not needed, and taking it could keep an array out of registers.
  const std::pair<std::string, std::string> start =
      place.variable ? std::pair<std::string, std::string>("0", RegionOf(*place.variable, /*at_its_address=*/false))
                     : HoistPointer(*place.pointer, guarded.setup);
  guarded.lvalue = place.variable ? place.variable->getNameAsString() : start.first;
  std::map<const clang::Expr*, std::string> indices;
  for (const Place::Step& step : place.steps)
    guarded.lvalue +=
        step.index ? Cat("[", indices[step.index] = Hoist(*step.index, guarded.setup), "]") : step.selector;

  const Site site = AddSite(lvalue, {.size = place.size, .alignment = place.Alignment(ast_, lvalue), .mode = mode});
  const MemoryAccess access = Describe(site, place.pointer ? place.pointer->getType() : ast_.VoidPtrTy, start,
                                       OffsetOf(place, [&](const clang::Expr& index) { return indices[&index]; }));
  guarded.condition = Cat("(", HoistCheck(place, site, access), Allows(site, access), ")");
  return guarded;
}

std::optional<std::string> AccessWalk::RewriteLoad(const clang::Expr& lvalue) {
  const std::optional<Place> place = PlaceToCheck(lvalue);
  if (!place) return std::nullopt;
  const Guarded guarded = Guard(lvalue, *place, __clsan_reads);
  const std::string value = NewName();
  const std::string start = Cat("({ ", guarded.setup, DeclareZero(ast_, lvalue.getType(), value));
  // A structure may have members that cannot be assigned, and a conditional would widen a char.
  if (lvalue.getType()->isRecordType())
    return Cat(start, guarded.condition, " ? ", guarded.lvalue, " : ", value, "; })");
  return Cat(start, " if (", guarded.condition, ") ", value, " = ", guarded.lvalue, "; ", value, "; })");
}

std::optional<std::string> AccessWalk::RewriteStore(const clang::BinaryOperator& assignment) {
  const clang::Expr& lvalue = *assignment.getLHS();
  const clang::Expr& source = *assignment.getRHS();
  const std::optional<Place> place = PlaceToCheck(lvalue);
  if (!place) {
    const auto* name = dyn_cast<clang::DeclRefExpr>(lvalue.IgnoreParens());
    const auto* variable = name ? dyn_cast<clang::VarDecl>(name->getDecl()) : nullptr;
    if (!variable || assignment.isCompoundAssignmentOp() || !survey_.IsTraceable(*variable)) return std::nullopt;
    return Cat(variable->getNameAsString(), " = ", Capture(source, Shadow(*variable)));
  }

  // As in Clang, the right side is evaluated first, except that of a structure.
  std::string setup;
  if (!assignment.isCompoundAssignmentOp()) {
    const std::string value = Hoist(source, setup);
    const Guarded guarded = Guard(lvalue, *place, __clsan_writes);
    return Cat("({ ", lvalue.getType()->isRecordType() ? guarded.setup + setup : setup + guarded.setup, "if (",
               guarded.condition, ") ", guarded.lvalue, " = ", value, "; ", value, "; })");
  }
  const std::string operand =
      lvalue.HasSideEffects(ast_) || source.HasSideEffects(ast_) ? HoistFactors(source, setup) : Text(source);
  return Update(lvalue, *place, setup, "", Cat(" ", assignment.getOpcodeStr().str(), " (", operand, ")"));
}

// A compiler may fuse the product in `x += a * b` with the sum only while they are one expression.
std::string AccessWalk::HoistFactors(const clang::Expr& operand, std::string& setup) {
  const clang::Expr* bare = operand.IgnoreParenNoopCasts(ast_);
  if (!ast_.hasSameUnqualifiedType(bare->getType(), operand.getType())) return Hoist(operand, setup);
  if (const auto* sign = dyn_cast<clang::UnaryOperator>(bare);
      sign && (sign->getOpcode() == clang::UO_Plus || sign->getOpcode() == clang::UO_Minus))
    return Cat(sign->getOpcode() == clang::UO_Minus ? "-(" : "(", HoistFactors(*sign->getSubExpr(), setup), ")");
  const auto* product = dyn_cast<clang::BinaryOperator>(bare);
  if (!product || product->getOpcode() != clang::BO_Mul) return Hoist(operand, setup);
  const std::string first = Hoist(*product->getLHS(), setup);
  return Cat(first, " * ", Hoist(*product->getRHS(), setup));
}

std::optional<std::string> AccessWalk::RewriteIncrement(const clang::UnaryOperator& increment) {
  const std::optional<Place> place = PlaceToCheck(*increment.getSubExpr());
  if (!place) return std::nullopt;
  const char* sign = increment.isIncrementOp() ? "++" : "--";
  return Update(*increment.getSubExpr(), *place, "", increment.isPrefix() ? sign : "",
                increment.isPrefix() ? "" : sign);
}

// Applies an operator to a copy. Its operand is evaluated whatever the check says, since it may hold a barrier.
std::string AccessWalk::Update(const clang::Expr& lvalue, const Place& place, const std::string& setup,
                               const std::string& before, const std::string& after) {
  const Guarded guarded = Guard(lvalue, place, __clsan_reads | __clsan_writes);
  const std::string allowed = NewName();
  const std::string copy = NewName();
  const std::string result = NewName();
  return Cat("({ ", setup, guarded.setup, "bool ", allowed, " = ", guarded.condition, "; ",
             DeclareZero(ast_, lvalue.getType(), copy), " if (", allowed, ") ", copy, " = ", guarded.lvalue, "; ",
             Declare(ast_, lvalue.getType(), result), " = (", before, copy, after, "); if (", allowed, ") ",
             guarded.lvalue, " = ", copy, "; ", result, "; })");
}

}  // namespace clsan::rewriter
