// How undefined bytes get from operands to results. What is not known to pass them on gives a defined result.

#include <llvm/Support/Regex.h>
#include "checks/kernels/fault_buffer_layout.h"
#include "support/text.h"
#include "types.h"
#include "value_layout.h"
#include "walk/access_walk.h"

namespace clsan::rewriter {

namespace {

using llvm::dyn_cast;
using llvm::isa;

std::string OrClean(const std::string& taint) { return taint.empty() ? "__CLSAN_CLEAN" : taint; }

std::string Either(const std::string& a, const std::string& b) {
  return a.empty() ? b : b.empty() ? a : Cat("__clsan_either(", a, ", ", b, ")");
}

std::string Both(const std::string& a, const std::string& b) {
  return a.empty() || b.empty() ? "" : Cat("__clsan_both(", a, ", ", b, ")");
}

std::string PartOf(const std::string& taint, int64_t from, int64_t size, int64_t to) {
  return taint.empty() ? "" : Cat("__clsan_part(", taint, ", ", from, ", ", size, ", ", to, ")");
}

std::string Gather(const std::string& taint, const std::vector<Run>& runs, int64_t start) {
  std::string gathered;
  for (const Run& run : runs) gathered = Either(gathered, PartOf(taint, start + run.at, run.size, run.in_value));
  return gathered;
}

// Of integers, which bytes of the result are undefined then depends on the other operand's value.
bool DependsOnValues(clang::BinaryOperatorKind kind) {
  return kind == clang::BO_And || kind == clang::BO_Or || kind == clang::BO_Mul || kind == clang::BO_Shl ||
         kind == clang::BO_Shr;
}

// Whether its rewritten text leaves its taint in a variable, since that takes its operands' values.
bool KeepsOwnTaint(const clang::Expr& value) {
  if (const auto* choice = dyn_cast<clang::ConditionalOperator>(&value))
    return !choice->getCond()->getType()->isVectorType();
  const auto* binary = dyn_cast<clang::BinaryOperator>(&value);
  return binary && value.getType()->isIntegerType() && (binary->isLogicalOp() || DependsOnValues(binary->getOpcode()));
}

}  // namespace

std::string AccessWalk::TaintVariable(const void* owner) {
  std::string& name = taint_variables_[owner];
  if (name.empty()) name = NewVariable("__clsan_taint", "__CLSAN_CLEAN");
  return name;
}

std::string AccessWalk::Computed(const std::string& taint, clang::QualType from, clang::QualType to) const {
  const LaneShape before = LaneShape::Of(ast_, from);
  const LaneShape after = LaneShape::Of(ast_, to);
  if (taint.empty() || !taints_->CanHaveTaint(to)) return "";
  if (before.count > 1 && before.count == after.count)
    return Cat("__clsan_by_lanes(", taint, ", ", before.count, ", ", before.size, ", ", after.size, ")");
  return Cat("__clsan_computed(", before.count == 3 ? PartOf(taint, 0, before.Bytes(), 0) : taint, ", ", after.Bytes(),
             ")");
}

std::string AccessWalk::Combine(clang::BinaryOperatorKind kind, clang::QualType type, const TaintedOperand& left,
                                const TaintedOperand& right) const {
  if (left.taint.empty() && right.taint.empty()) return "";
  const bool are_integers = left.type->hasIntegerRepresentation() && right.type->hasIntegerRepresentation();
  const bool is_sum = kind == clang::BO_Add || kind == clang::BO_Sub;
  if (kind == clang::BO_Xor) return PartOf(Either(left.taint, right.taint), 0, SizeOf(ast_, type), 0);
  if (type->isVectorType() && ((are_integers && DependsOnValues(kind)) || clang::BinaryOperator::isLogicalOp(kind)))
    return clang::BinaryOperator::isShiftOp(kind) ? "" : Both(left.taint, right.taint);
  if (!type->isVectorType() && are_integers && (is_sum || DependsOnValues(kind))) {
    // A sum's carries go upwards, like those of a product.
    return Cat("__clsan_of_integers('", is_sum ? "*" : clang::BinaryOperator::getOpcodeStr(kind).substr(0, 1).str(),
               "', ", OrClean(left.taint), ", ", is_sum ? "1" : left.value, ", ", OrClean(right.taint), ", ",
               is_sum ? "1" : right.value, ", ", SizeOf(ast_, type), ")");
  }
  if (!type->isVectorType() && clang::BinaryOperator::isComparisonOp(kind))
    return Computed(Either(left.taint, right.taint), left.type, ast_.CharTy);
  // The divisor may be a power of two, which leaves out the high bytes.
  if (!type->isVectorType() && are_integers && kind == clang::BO_Rem)
    return Computed(Either(PartOf(left.taint, 0, 1, 0), right.taint), type, type);
  if (ast_.hasSameUnqualifiedType(left.type, right.type))
    return Computed(Either(left.taint, right.taint), left.type, type);
  return Either(Computed(left.taint, left.type, type), Computed(right.taint, right.type, type));
}

std::string AccessWalk::TaintOf(const clang::Expr& expression) {
  const clang::Expr& value = *expression.IgnoreParens();
  if (!MayBeTainted(value)) return "";
  if (KeepsOwnTaint(value)) return TaintVariable(&value);
  if (value.isGLValue() && Place::Of(ast_, value)) return TaintOfLvalue(value);
  if (const auto* cast = dyn_cast<clang::CastExpr>(&value)) return TaintOfCast(*cast);
  if (const auto* binary = dyn_cast<clang::BinaryOperator>(&value)) return TaintOfOperator(*binary);
  if (const auto* list = dyn_cast<clang::InitListExpr>(&value)) return TaintOfList(*list);
  if (const auto* literal = dyn_cast<clang::CompoundLiteralExpr>(&value)) return TaintOf(*literal->getInitializer());
  if (const auto* bits = dyn_cast<clang::AsTypeExpr>(&value)) return TaintOf(*bits->getSrcExpr());
  if (const auto* choice = dyn_cast<clang::ConditionalOperator>(&value))
    return Either(Computed(TaintOf(*choice->getCond()), choice->getCond()->getType(), value.getType()),
                  Both(TaintOf(*choice->getTrueExpr()), TaintOf(*choice->getFalseExpr())));
  if (const auto* unary = dyn_cast<clang::UnaryOperator>(&value)) {
    const clang::Expr& operand = *unary->getSubExpr();
    if (unary->isIncrementDecrementOp()) return TaintVariable(unary);
    return unary->getOpcode() == clang::UO_Not ? TaintOf(operand)
                                               : Computed(TaintOf(operand), operand.getType(), value.getType());
  }
  if (const auto* components = dyn_cast<clang::ExtVectorElementExpr>(&value)) {
    llvm::SmallVector<uint32_t> lanes;
    components->getEncodedElementAccess(lanes);
    return Gather(TaintOf(*components->getBase()), RunsOfLanes(lanes, LaneShape::Of(ast_, value.getType()).size), 0);
  }
  const clang::FunctionDecl* callee = CalleeOf(value);
  return !callee                  ? ""
         : survey_.IsOwn(*callee) ? TaintVariable(&value)
                                  : TaintOfBuiltin(llvm::cast<clang::CallExpr>(value));
}

std::string AccessWalk::TaintOfLvalue(const clang::Expr& lvalue) {
  const Place place = *Place::Of(ast_, lvalue);
  if (NeedsSite(place)) return TaintVariable(&lvalue);
  return place.steps.empty() ? TaintVariable(place.variable)
                             : Gather(TaintVariable(place.variable), RunsOf(ast_, lvalue, place), place.offset);
}

std::string AccessWalk::TaintOfCast(const clang::CastExpr& cast) {
  const clang::Expr& operand = *cast.getSubExpr();
  std::string taint = TaintOf(operand);
  const int64_t size = SizeOf(ast_, cast.getType());
  switch (cast.getCastKind()) {
    case clang::CK_LValueToRValue:
    case clang::CK_NoOp:
    case clang::CK_BitCast:
      return taint;
    case clang::CK_IntegralCast:
      return size < SizeOf(ast_, operand.getType()) ? PartOf(taint, 0, size, 0) : taint;
    default:
      return Computed(taint, operand.getType(), cast.getType());
  }
}

std::string AccessWalk::TaintOfOperator(const clang::BinaryOperator& binary) {
  const clang::Expr& left = *binary.getLHS();
  const clang::Expr& right = *binary.getRHS();
  if (binary.isCompoundAssignmentOp()) return TaintVariable(&binary);
  if (binary.isAssignmentOp() || binary.isCommaOp()) return TaintOf(right);
  return Combine(binary.getOpcode(), binary.getType(), {TaintOf(left), left.getType()},
                 {TaintOf(right), right.getType()});
}

std::string AccessWalk::TaintOfList(const clang::InitListExpr& list) {
  if (!list.getType()->isVectorType()) return "";
  std::string taint;
  int64_t at = 0;
  for (const clang::Expr* part : list.inits()) {
    const int64_t size = LaneShape::Of(ast_, part->getType()).Bytes();
    taint = Either(taint, PartOf(TaintOf(*part), 0, size, at));
    at += size;
  }
  return taint;
}

std::string AccessWalk::TaintOfBuiltin(const clang::CallExpr& call) {
  // These may leave an operand, or a part of one, out of their result.
  static const llvm::Regex choosing(
      "^(any|all|shuffle2?|bitselect|select|upsample|rotate|mul24|mad24|(mul|mad)_hi|mad_sat|__builtin_.*|.*_group_"
      ".*)$");
  const std::string name = call.getDirectCallee()->getNameAsString();
  const Builtin::Kind kind = Builtin::Named(name).kind;
  if (kind == Builtin::Kind::kVectorLoad || kind == Builtin::Kind::kAtomic) return TaintVariable(&call);
  if (name == "select" && call.getNumArgs() == 3)
    return Either(Computed(TaintOf(*call.getArg(2)), call.getArg(2)->getType(), call.getType()),
                  Both(TaintOf(*call.getArg(0)), TaintOf(*call.getArg(1))));
  if (name.starts_with("convert_") && name.find("_sat") == std::string::npos && call.getType()->isIntegerType() &&
      call.getArg(0)->getType()->isIntegerType())
    return PartOf(TaintOf(*call.getArg(0)), 0, SizeOf(ast_, call.getType()), 0);
  if (choosing.match(name) || (kind != Builtin::Kind::kUnknown && kind != Builtin::Kind::kSecondResult)) return "";
  std::string taint;
  for (const clang::Expr* argument : call.arguments())
    taint = Either(taint, Computed(TaintOf(*argument), argument->getType(), call.getType()));
  return taint;
}

std::string AccessWalk::CaptureTaint(const clang::Expr& value, const std::string& destination) {
  std::string setup;
  const std::string name = Hoist(value, setup);
  return Cat("({ ", setup, destination, " = ", OrClean(TaintOf(value)), "; ", name, "; })");
}

std::optional<std::string> AccessWalk::RewriteTainted(const clang::Expr& value) {
  if (!KeepsOwnTaint(value) || !MayBeTainted(value)) return std::nullopt;
  const std::string taint = TaintVariable(&value);
  std::string setup;
  if (const auto* choice = dyn_cast<clang::ConditionalOperator>(&value)) {
    // It is no branch: what is chosen by junk may yet be thrown away.
    const clang::Expr& condition = *choice->getCond();
    const std::string result = NewName();
    const std::string chosen = Cat("(", Text(condition), ") ? ", CaptureTaint(*choice->getTrueExpr(), taint), " : ",
                                   CaptureTaint(*choice->getFalseExpr(), taint));
    return Cat("({ ", Declare(ast_, value.getType(), result), " = ", chosen, "; ", taint, " = ",
               Either(Computed(TaintOf(condition), condition.getType(), value.getType()), taint), "; ", result, "; })");
  }
  const auto& binary = llvm::cast<clang::BinaryOperator>(value);
  const clang::Expr& left = *binary.getLHS();
  const clang::Expr& right = *binary.getRHS();
  const std::string first = Hoist(left, setup);
  if (!binary.isLogicalOp()) {
    const std::string second = Hoist(right, setup);
    return Cat("({ ", setup, taint, " = ",
               OrClean(Combine(binary.getOpcode(), value.getType(), {TaintOf(left), left.getType(), first},
                               {TaintOf(right), right.getType(), second})),
               "; ", first, " ", binary.getOpcodeStr().str(), " ", second, "; })");
  }
  // Junk on the left counts only if the right side has been seen to leave the result to it.
  std::string rest;
  const std::string second = Hoist(right, rest);
  const std::string goes_on = binary.getOpcode() == clang::BO_LAnd ? "!!" : "!";
  const std::string of_right = Computed(TaintOf(right), right.getType(), value.getType());
  return Cat("({ ", setup, taint, " = __CLSAN_CLEAN; ", first, " ", binary.getOpcodeStr().str(), " ({ ", rest, "if (",
             goes_on, second, ") ", taint, " = ", OrClean(Computed(TaintOf(left), left.getType(), value.getType())),
             "; ", taint, " = ", Either(of_right, taint), "; ", second, "; }); })");
}

std::string AccessWalk::Use(const clang::Expr& value) {
  const std::string taint = TaintOf(value);
  return taint.empty() ? "" : Cat("__clsan_use(__clsan, ", AddMark(value.getSourceRange()), ", ", taint, "); ");
}

bool AccessWalk::CollectChoice(const clang::Stmt& statement, std::vector<Edit>& edits) {
  const auto chosen = taints_->ChosenBy(statement);
  if (!chosen || (has_ghosts_ && Votes()->votes.contains(&statement))) return false;
  const auto& choice = llvm::cast<clang::IfStmt>(statement);
  const std::string taint = TaintVariable(&choice);
  std::vector<Edit> inner = {
      {source_.SpanOf(choice.getCond()->getSourceRange()), CaptureTaint(*choice.getCond(), taint)}};
  Collect(choice.getThen(), inner);
  Collect(choice.getElse(), inner);
  std::string after;
  for (const clang::VarDecl* variable : *chosen)
    after +=
        Cat(TaintVariable(variable), " = ",
            Either(Computed(taint, choice.getCond()->getType(), variable->getType()), TaintVariable(variable)), "; ");
  const Span span = WholeSpanOf(statement);
  edits.push_back({span, Cat("{ ", source_.Splice(span, std::move(inner)), " ", after, "}")});
  return true;
}

std::string AccessWalk::ResetTaints(const clang::DeclStmt& declarations) {
  std::string statements;
  for (const clang::Decl* declaration : declarations.decls()) {
    const auto* variable = dyn_cast<clang::VarDecl>(declaration);
    if (!HasTaint(variable)) continue;
    statements +=
        Cat(TaintVariable(variable), " = ",
            variable->hasInit() ? "__CLSAN_CLEAN"
                                : Cat("__clsan_declared(", AddMark(variable->getLocation(), Deed::kDeclaration), ", ",
                                      SizeOf(ast_, variable->getType()), ")"),
            "; ");
  }
  return statements;
}

}  // namespace clsan::rewriter
