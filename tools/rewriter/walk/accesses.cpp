#include "checks/kernels/fault_buffer_layout.h"
#include "support/text.h"
#include "types.h"
#include "value_layout.h"
#include "walk/access_walk.h"

namespace clsan::rewriter {

namespace {

using llvm::dyn_cast;

constexpr size_t kLongestExpression = 200;

}  // namespace

bool AccessWalk::NeedsSite(const Place& place) const {
  return !place.IsSurelyInside(ast_) || (detectors_ != 0 && IsWritableByOthers(place.variable->getType()));
}

std::optional<Place> AccessWalk::PlaceToCheck(const clang::Expr& lvalue, bool is_store) {
  const bool is_subscript = llvm::isa<clang::ArraySubscriptExpr>(lvalue.IgnoreParens());
  std::optional<Place> place = Place::Of(ast_, lvalue);
  if (place && place->size == 0) return std::nullopt;
  if (place && !NeedsSite(*place)) {
    const bool may_hold_nan =
        Detects(__clsan_detects_nan) && ContainsFloat(lvalue.getType()) &&
        (!place->variable->hasLocalStorage() || (survey_.fills_floats_unseen && !place->steps.empty()));
    return may_hold_nan || (is_store && HasTaint(place->variable)) ? place : std::nullopt;
  }
  if (place && !lvalue.getType()->isOpenCLSpecificType()) return place;
  if (is_subscript) NoteGap(place ? "arrays of events" : "subscripts of arrays that have no name");
  return std::nullopt;
}

std::string AccessWalk::AddMark(clang::SourceRange tokens, Deed deed) {
  const Span span = source_.SpanOf(tokens);
  std::string expression(source_.Original(span).substr(0, kLongestExpression));
  std::replace(expression.begin(), expression.end(), '\n', ' ');
  result_.sites.push_back(
      {input_.PlaceOf(span.begin), function_->getNameAsString(), std::move(expression), walked_->number, deed});
  return IdOf({static_cast<uint32_t>(result_.sites.size() - 1)});
}

const Site& AccessWalk::AddSite(const clang::Expr& access, Site site) {
  site.number = static_cast<uint32_t>(result_.sites.size());
  AddMark(access.IgnoreParens()->getSourceRange());
  return walked_->sites[access.IgnoreParens()].emplace_back(site);
}

std::string AccessWalk::IdOf(const Site& site) const { return Cat(result_.first_id + site.number, "U"); }

std::string AccessWalk::SwitchOf(const Site& site) { return Cat("__clsan_site", site.number); }

MemoryAccess AccessWalk::Describe(const Site& site, clang::QualType pointer_type,
                                  const std::pair<std::string, std::string>& pointer, std::string offset) const {
  return {IdOf(site),     pointer.second, Cat("(size_t)", pointer.first), std::move(offset), site.size,
          site.alignment, site.mode,      SpaceBehind(pointer_type)};
}

std::string AccessWalk::AskEmitters(const Site& site, const std::function<std::string(const Emitter&)>& ask) const {
  std::vector<std::string> conditions;
  for (const Emitter* emitter : Emitters(detectors_)) {
    if (const std::string condition = ask(*emitter); !condition.empty())
      conditions.push_back(Cat("(!(", SwitchOf(site), " & ", emitter->Bit(), ") || ", condition, ")"));
  }
  return Join(conditions, " && ");
}

std::string AccessWalk::Allows(const Site& site, const MemoryAccess& access) const {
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
  const bool needs_site = NeedsSite(place);
  // A variable's address is not needed, and taking it could keep an array out of registers.
  const std::pair<std::string, std::string> start =
      place.variable ? std::pair<std::string, std::string>("0", needs_site ? RegionOfAccess(place) : "")
                     : HoistPointer(*place.pointer, guarded.setup);
  guarded.lvalue = place.variable ? place.variable->getNameAsString() : start.first;
  std::map<const clang::Expr*, std::string> indices;
  for (const Place::Step& step : place.steps) {
    guarded.lvalue +=
        step.index ? Cat("[", indices[step.index] = Hoist(*step.index, guarded.setup), "]") : step.selector;
    if (step.index) guarded.setup += Use(*step.index);
  }
  guarded.watched.access.offset = OffsetOf(place, [&](const clang::Expr& index) { return indices[&index]; });
  if (!needs_site) {
    guarded.condition = "true";
    WatchPlace(lvalue, place, nullptr, guarded, mode);
    return guarded;
  }

  const Site site = AddSite(lvalue, {.size = place.size, .alignment = place.Alignment(ast_, lvalue), .mode = mode});
  const MemoryAccess access = guarded.watched.access =
      Describe(site, place.pointer ? place.pointer->getType() : ast_.VoidPtrTy, start, guarded.watched.access.offset);
  guarded.condition = Cat("(", UnlessGhost(), "(", HoistCheck(place, site, access), Allows(site, access), "))");
  WatchPlace(lvalue, place, &site, guarded, mode);
  return guarded;
}

std::optional<std::string> AccessWalk::RewriteLoad(const clang::Expr& lvalue) {
  const std::optional<Place> place = PlaceToCheck(lvalue, /*is_store=*/false);
  if (!place) return std::nullopt;
  const Guarded guarded = Guard(lvalue, *place, __clsan_reads);
  const std::string value = NewName();
  const std::string taint = NeedsSite(*place) ? TaintVariableFor(*lvalue.IgnoreParens()) : "";
  const std::string start = Cat("({ ", guarded.setup, taint.empty() ? "" : Cat(taint, " = __CLSAN_CLEAN; "),
                                DeclareZero(ast_, lvalue.getType(), value));
  // A structure may have members that cannot be assigned, and a conditional would widen a char.
  if (!lvalue.getType()->isRecordType()) {
    return Cat(start, " if (", guarded.condition, ") { ", value, " = ", guarded.lvalue, "; ",
               Loaded(guarded, lvalue.getType(), value, taint), "} ", value, "; })");
  }
  if (detectors_ == 0) return Cat(start, guarded.condition, " ? ", guarded.lvalue, " : ", value, "; })");
  const std::string allowed = NewName();
  const std::string loaded = NewName();
  return Cat(start, " bool ", allowed, " = ", guarded.condition, "; ", Declare(ast_, lvalue.getType(), loaded), " = ",
             allowed, " ? ", guarded.lvalue, " : ", value, "; if (", allowed, ") { ",
             Loaded(guarded, lvalue.getType(), loaded, taint), "} ", loaded, "; })");
}

std::optional<std::string> AccessWalk::RewriteStore(const clang::BinaryOperator& assignment) {
  const clang::Expr& lvalue = *assignment.getLHS();
  const clang::Expr& source = *assignment.getRHS();
  const std::optional<Place> place = PlaceToCheck(lvalue, /*is_store=*/true);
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
               guarded.condition, ") { ", Storing(guarded, lvalue.getType(), value, TaintOf(source)), guarded.lvalue,
               " = ", value, "; } ", value, "; })");
  }
  const bool needs_value =
      MayBeTainted(assignment) && lvalue.getType()->isIntegerType() && source.getType()->isIntegerType();
  const std::string operand = needs_value                                                  ? Hoist(source, setup)
                              : lvalue.HasSideEffects(ast_) || source.HasSideEffects(ast_) ? HoistFactors(source, setup)
                                                                                           : Text(source);
  return Update(assignment, lvalue, *place, setup, "", Cat(" ", assignment.getOpcodeStr().str(), " (", operand, ")"),
                [&](const TaintedOperand& old) {
                  return Combine(clang::BinaryOperator::getOpForCompoundAssignment(assignment.getOpcode()), old.type,
                                 old, {TaintOf(source), source.getType(), operand});
                });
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
  const std::optional<Place> place = PlaceToCheck(*increment.getSubExpr(), /*is_store=*/true);
  if (!place) return std::nullopt;
  const char* sign = increment.isIncrementOp() ? "++" : "--";
  return Update(increment, *increment.getSubExpr(), *place, "", increment.isPrefix() ? sign : "",
                increment.isPrefix() ? "" : sign, [&](const TaintedOperand& old) {
                  return Combine(clang::BO_Add, old.type, old, {"", old.type});
                });
}

// Applies an operator to a copy. Its operand is evaluated whatever the check says, since it may hold a barrier.
std::string AccessWalk::Update(const clang::Expr& update, const clang::Expr& lvalue, const Place& place,
                               const std::string& setup, const std::string& before, const std::string& after,
                               const std::function<std::string(const TaintedOperand&)>& combine) {
  const clang::QualType type = lvalue.getType();
  const Guarded guarded = Guard(lvalue, place, __clsan_reads | __clsan_writes);
  const std::string allowed = NewName();
  const std::string copy = NewName();
  const std::string result = NewName();
  const std::string taint = TaintVariableFor(update);
  const std::string old = NewName();
  const std::string combined = taint.empty() ? "" : combine({taint, type, old});
  return Cat("({ ", setup, guarded.setup, "bool ", allowed, " = ", guarded.condition, "; ",
             taint.empty() ? "" : Cat(taint, " = __CLSAN_CLEAN; "), DeclareZero(ast_, type, copy), " if (", allowed,
             ") { ", copy, " = ", guarded.lvalue, "; ", Loaded(guarded, type, copy, taint), "} ",
             taint.empty() ? "" : Cat(Declare(ast_, type, old), " = ", copy, "; "), Declare(ast_, type, result), " = (",
             before, copy, after, "); ",
             taint.empty() ? "" : Cat(taint, " = ", combined.empty() ? "__CLSAN_CLEAN" : combined, "; "), "if (",
             allowed, ") { ", Storing(guarded, type, copy, taint), guarded.lvalue, " = ", copy, "; } ", result, "; })");
}

}  // namespace clsan::rewriter
