// Floats that no arithmetic has made. A NaN among them is the program's own mark, or bits of another meaning.

#include "checks/kernels/fault_buffer_layout.h"
#include "support/text.h"
#include "types.h"
#include "value_layout.h"
#include "walk/access_walk.h"

namespace clsan::rewriter {

std::string AccessWalk::NoteGivenNan(clang::QualType type, const std::string& value) const {
  if (!Detects(__clsan_detects_nan) || !ContainsFloat(type)) return "";
  WatchedAccess given{.may_give_nan = true};
  SetValue(given, type, value);
  return Detectors(__clsan_detects_nan)[0]->Loaded(given);
}

std::optional<std::string> AccessWalk::RewriteGivenFloat(const clang::Expr& value) {
  if (!Detects(__clsan_detects_nan) || !value.getType()->hasFloatingRepresentation()) return std::nullopt;
  const clang::FunctionDecl* callee = CalleeOf(value);
  const auto* quotient = llvm::dyn_cast<clang::BinaryOperator>(&value);
  const auto is_zero = [&](const clang::Expr* operand) {
    llvm::APFloat number(0.0);
    return operand->EvaluateAsFloat(number, ast_) && number.isZero();
  };
  const std::string function = callee && !survey_.IsOwn(*callee) ? callee->getNameAsString() : "";
  const bool is_given = llvm::isa<clang::AsTypeExpr>(value) || function == "nan" ||
                        function.starts_with("__builtin_nan") ||
                        (quotient && quotient->getOpcode() == clang::BO_Div && is_zero(quotient->getRHS()) &&
                         is_zero(quotient->getLHS()));
  if (!is_given) return std::nullopt;
  const std::string name = NewName();
  return Cat("({ ", Declare(ast_, value.getType(), name), " = ", TextOfChildren(value), "; ",
             NoteGivenNan(value.getType(), name), name, "; })");
}

}  // namespace clsan::rewriter
