#include "model/lowering.h"

namespace clsan::rewriter {

using llvm::dyn_cast;
using llvm::isa;

Lanes Lowering::Value(const clang::Expr& expression) {
  const clang::QualType type = expression.getType();
  Lanes value;
  if (type->isSamplerT()) {
    value = OfSampler(expression);
  } else if (const auto* literal = dyn_cast<clang::CompoundLiteralExpr>(expression.IgnoreParens())) {
    value = Value(*literal->getInitializer());
  } else if (expression.isGLValue()) {
    const Target target = Locate(expression);
    Touch(target);
    value = Read(target);
  } else {
    value = Compute(*expression.IgnoreParens());
  }
  return value.size() == LaneCount(type) ? ConvertAll(value, type) : Unknown(type);
}

Lanes Lowering::ConvertAll(const Lanes& values, clang::QualType type) {
  Lanes converted;
  for (size_t i = 0; i < LaneCount(type) && !values.empty(); ++i)
    converted.push_back(Convert(values[values.size() == 1 ? 0 : i], LaneType(type)));
  return converted;
}

proof::Operand Lowering::Condition(const clang::Expr& expression) {
  const Lanes value = Value(expression);
  return value.size() == 1 ? value[0] : Emit(Op::kUnknown, kInt);
}

Lanes Lowering::Evaluated(const clang::Expr& expression) {
  clang::Expr::EvalResult result;
  if (LaneCount(expression.getType()) != 1 || !expression.EvaluateAsInt(result, ast_)) return {};
  return {Constant(LaneType(expression.getType()),
                   static_cast<int64_t>(result.Val.getInt().extOrTrunc(64).getZExtValue()))};
}

// Only for an expression that evaluates each of them, once.
void Lowering::LowerOperands(const clang::Expr& expression) {
  is_opaque_ =
      is_opaque_ ||
      !isa<clang::InitListExpr, clang::CompoundLiteralExpr, clang::MemberExpr, clang::ArraySubscriptExpr,
           clang::ExtVectorElementExpr, clang::AsTypeExpr, clang::ConvertVectorExpr, clang::ShuffleVectorExpr,
           clang::FloatingLiteral, clang::ImplicitValueInitExpr, clang::DeclRefExpr, clang::UnaryOperator>(expression);
  for (const clang::Stmt* child : expression.children()) {
    if (child && !is_opaque_) Value(*llvm::cast<clang::Expr>(child));
  }
}

// Empty where it is not known.
Lanes Lowering::Compute(const clang::Expr& expression) {
  const clang::QualType type = expression.getType();
  if (const auto* cast = dyn_cast<clang::CastExpr>(&expression)) return OfCast(*cast);
  if (const auto* unary = dyn_cast<clang::UnaryOperator>(&expression)) return OfUnary(*unary);
  if (const auto* binary = dyn_cast<clang::BinaryOperator>(&expression)) return OfBinary(*binary);
  if (const auto* call = dyn_cast<clang::CallExpr>(&expression)) return OfCall(*call);
  if (const auto* components = dyn_cast<clang::ExtVectorElementExpr>(&expression)) return OfComponents(*components);
  if (const auto* size = dyn_cast<clang::UnaryExprOrTypeTraitExpr>(&expression); size && !size->isArgumentType())
    If(Constant(kInt, 0), [&] { Lower(size->getArgumentExpr()); });  // The walk has given it sites all the same.
  if (isa<clang::IntegerLiteral, clang::CharacterLiteral, clang::CXXBoolLiteralExpr, clang::UnaryExprOrTypeTraitExpr,
          clang::OffsetOfExpr, clang::ConstantExpr, clang::DeclRefExpr>(expression))
    return Evaluated(expression);
  if (const auto* choice = dyn_cast<clang::ConditionalOperator>(&expression)) {
    const auto first = [&] { return Value(*choice->getTrueExpr()); };
    const auto second = [&] { return Value(*choice->getFalseExpr()); };
    const Operand condition = Condition(*choice->getCond());
    if (!choice->getCond()->getType()->isVectorType()) return Choose(condition, type, first, second);
    // It evaluates both, and so guards nothing.
    first();
    second();
    return {};
  }
  if (const auto* list = dyn_cast<clang::InitListExpr>(&expression); list && LaneCount(type) != 0) {
    Lanes lanes;
    for (const clang::Expr* part : list->inits()) lanes.append(Value(*part));
    return lanes;
  }
  if (const auto* reinterpreted = dyn_cast<clang::AsTypeExpr>(&expression)) {
    const clang::QualType from = reinterpreted->getSrcExpr()->getType();
    const Lanes lanes = Value(*reinterpreted->getSrcExpr());
    return from->hasIntegerRepresentation() && type->hasIntegerRepresentation() &&
                   LaneType(from).bits == LaneType(type).bits
               ? lanes
               : Lanes();
  }
  if (const auto* block = dyn_cast<clang::StmtExpr>(&expression)) {
    Lower(block->getSubStmt());
  } else {
    LowerOperands(expression);
  }
  return {};
}

Lanes Lowering::Choose(Operand condition, clang::QualType type, llvm::function_ref<Lanes()> first,
                       llvm::function_ref<Lanes()> second) {
  const Lanes result = NewVariables(type);
  If(
      condition, [&] { Set(result, first()); }, [&] { Set(result, second()); });
  Lanes value = Get(result);
  Set(result, {});
  return value;
}

Lanes Lowering::OfCast(const clang::CastExpr& cast) {
  const clang::Expr& operand = *cast.getSubExpr();
  switch (cast.getCastKind()) {
    case clang::CK_ArrayToPointerDecay:
      return {Locate(operand).address};
    case clang::CK_NullToPointer:
      return {Emit(Op::kNull, LaneType(cast.getType()))};
    case clang::CK_LValueToRValue:
    case clang::CK_NoOp:
    case clang::CK_IntegralCast:
    case clang::CK_AddressSpaceConversion:
      return Value(operand);
    case clang::CK_IntegralToBoolean:
    case clang::CK_PointerToBoolean:
      return {Not(Not(Condition(operand)))};
    case clang::CK_FloatingToIntegral:
      Lower(&operand);
      return Unknown(cast.getType(), Op::kUnknown);
    case clang::CK_VectorSplat:
      return ConvertAll(Value(operand), cast.getType());
    case clang::CK_BitCast:
      if (cast.getType()->isPointerType() && operand.getType()->isPointerType()) return Value(operand);
      [[fallthrough]];
    default:
      Lower(&operand);
      return {};
  }
}

Lanes Lowering::OfUnary(const clang::UnaryOperator& unary) {
  const clang::Expr& operand = *unary.getSubExpr();
  const clang::QualType type = unary.getType();
  if (unary.getOpcode() == clang::UO_AddrOf) {
    const Operand address = Locate(operand).address;
    return address == proof::kNoOperand ? Lanes() : Lanes{address};
  }
  if (unary.isIncrementDecrementOp()) {
    const Target target = Locate(operand);
    Touch(target);
    const Lanes before = Read(target);
    const bool is_promoted = type->isIntegerType() && ast_.getTypeSize(type) < kInt.bits;
    const Lanes after =
        Arithmetic(unary.isIncrementOp() ? clang::BO_Add : clang::BO_Sub, is_promoted ? ast_.IntTy : type,
                   type->isBooleanType() ? Lanes() : before, {Constant(kInt, 1)});
    Write(target, after);
    return unary.isPrefix() ? after : before;
  }
  if (unary.getOpcode() == clang::UO_LNot && !type->isVectorType()) return {Not(Condition(operand))};
  Lanes value = Value(operand);
  switch (unary.getOpcode()) {
    case clang::UO_Plus:
      return value;
    case clang::UO_Minus:
      return Arithmetic(clang::BO_Sub, type, {Constant(kInt, 0)}, value);
    case clang::UO_Not:
      return Arithmetic(clang::BO_Sub, type, {Constant(kInt, -1)}, value);
    default:
      return {};
  }
}

Lanes Lowering::OfBinary(const clang::BinaryOperator& binary) {
  const clang::QualType type = binary.getType();
  if (binary.isAssignmentOp()) return OfAssignment(binary);
  if (binary.isCommaOp()) {
    Lower(binary.getLHS());
    return Value(*binary.getRHS());
  }
  if (binary.isLogicalOp() && !type->isVectorType()) {
    const auto second = [&] { return Lanes{Not(Not(Condition(*binary.getRHS())))}; };
    const auto decided = [&] { return Lanes{Constant(kInt, binary.getOpcode() == clang::BO_LOr)}; };
    const Operand first = Condition(*binary.getLHS());
    return binary.getOpcode() == clang::BO_LAnd ? Choose(first, type, second, decided)
                                                : Choose(first, type, decided, second);
  }
  const Lanes left = Value(*binary.getLHS());
  const Lanes right = Value(*binary.getRHS());
  if (left.empty() || right.empty()) return {};
  if (binary.isComparisonOp())
    return type->isVectorType() ? Lanes() : Lanes{Compare(binary.getOpcode(), left[0], right[0])};
  if (!binary.getRHS()->getType()->isPointerType()) return Arithmetic(binary.getOpcode(), type, left, right);
  return binary.getOpcode() == clang::BO_Add ? Arithmetic(clang::BO_Add, type, right, left) : Lanes();
}

// As in Clang, the right side is evaluated first.
Lanes Lowering::OfAssignment(const clang::BinaryOperator& assignment) {
  const bool is_structure = assignment.getType()->isRecordType();
  Lanes value = is_structure ? Lanes() : Value(*assignment.getRHS());
  const Target target = Locate(*assignment.getLHS());
  if (is_structure) Value(*assignment.getRHS());
  Touch(target);
  if (const auto* compound = dyn_cast<clang::CompoundAssignOperator>(&assignment)) {
    value = Arithmetic(clang::BinaryOperator::getOpForCompoundAssignment(assignment.getOpcode()),
                       compound->getComputationResultType(), Read(target), value);
    if (value.empty() || assignment.getType()->isBooleanType()) value = Unknown(assignment.getType());
  }
  Write(target, value);
  return value;
}

Lanes Lowering::Arithmetic(clang::BinaryOperatorKind kind, clang::QualType type, const Lanes& left,
                           const Lanes& right) {
  static const std::map<clang::BinaryOperatorKind, Op> operations = {
      {clang::BO_Add, Op::kAdd},        {clang::BO_Sub, Op::kSubtract},  {clang::BO_Mul, Op::kMultiply},
      {clang::BO_Div, Op::kDivide},     {clang::BO_Rem, Op::kRemainder}, {clang::BO_Shl, Op::kShiftLeft},
      {clang::BO_Shr, Op::kShiftRight}, {clang::BO_And, Op::kAnd},       {clang::BO_Or, Op::kOr},
      {clang::BO_Xor, Op::kXor}};
  const auto operation = operations.find(kind);
  if (left.empty() || right.empty() || operation == operations.end()) return {};
  if (type->isPointerType()) {
    const int64_t stride = type->isVoidPointerType() ? 1 : SizeOf(ast_, type->getPointeeType());
    return {Offset(left[0], right[0], kind == clang::BO_Add ? stride : -stride)};
  }
  Lanes result = ConvertAll(left, type);
  const Lanes other = ConvertAll(right, type);
  for (size_t i = 0; i < result.size(); ++i) result[i] = Emit(operation->second, LaneType(type), result[i], other[i]);
  return result;
}

proof::Operand Lowering::Compare(clang::BinaryOperatorKind kind, Operand left, Operand right) {
  if (kind == clang::BO_GT || kind == clang::BO_LE) std::swap(left, right);
  const Operand test = Emit(kind == clang::BO_EQ || kind == clang::BO_NE ? Op::kEqual : Op::kLess, kInt, left, right);
  return kind == clang::BO_NE || kind == clang::BO_LE || kind == clang::BO_GE ? Not(test) : test;
}

}  // namespace clsan::rewriter
