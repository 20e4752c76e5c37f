#include "instrumenter.h"
#include "kernel_checks/logbook_layout.h"
#include "support/text.h"
#include "types.h"

namespace clsan::rewriter {

namespace {

using llvm::dyn_cast;

constexpr size_t kLongestExpression = 200;

// The product in `x += a * b`, which a compiler may fuse with the sum only while they are one expression.
const clang::BinaryOperator* ProductIn(const clang::Expr& expression) {
  const auto* product = dyn_cast<clang::BinaryOperator>(expression.IgnoreParens());
  return product && product->getOpcode() == clang::BO_Mul ? product : nullptr;
}

}  // namespace

std::optional<Place> Instrumenter::PlaceToCheck(const clang::Expr& lvalue) {
  if (lvalue.getType()->isOpenCLSpecificType() || lvalue.getType()->isVoidType()) return std::nullopt;
  std::optional<Place> place = Place::Of(ast_, lvalue);
  return place && place->size > 0 && !place->IsSurelyInside(ast_) ? place : std::nullopt;
}

std::string Instrumenter::AddSite(const clang::Expr& access) {
  const Span span = source_.SpanOf(access.IgnoreParens()->getSourceRange());
  std::string expression(source_.Original(span).substr(0, kLongestExpression));
  std::replace(expression.begin(), expression.end(), '\n', ' ');
  result_.sites.push_back({input_.PlaceOf(span.begin), function_->getNameAsString(), std::move(expression)});
  return Cat(result_.first_id + result_.sites.size() - 1, "U");
}

int Instrumenter::SpaceCode(clang::QualType pointer_type) {
  const clang::LangAS space = pointer_type->getPointeeType().getAddressSpace();
  return space == clang::LangAS::opencl_global ? 0 : space == clang::LangAS::opencl_local ? 1 : 2;
}

std::string Instrumenter::Allows(const clang::Expr& access, clang::QualType pointer_type,
                                 const std::pair<std::string, std::string>& pointer, const std::string& offset,
                                 int64_t size, int mode) {
  return Cat("__clsan_allows(__clsan, ", AddSite(access), ", ", pointer.second, ", (size_t)", pointer.first, ", ",
             offset, ", ", size, ", ", mode, ", ", SpaceCode(pointer_type), ")");
}

Instrumenter::Guarded Instrumenter::Guard(const clang::Expr& lvalue, const Place& place, int mode) {
  Guarded guarded;
  // A variable's address is not needed, and taking it could keep an array out of registers.
  const std::pair<std::string, std::string> start =
      place.variable ? std::pair<std::string, std::string>("0", RegionOf(*place.variable, /*at_its_address=*/false))
                     : HoistPointer(*place.pointer, guarded.setup);
  guarded.lvalue = place.variable ? place.variable->getNameAsString() : start.first;
  std::string offset = Cat("(ulong)", place.offset, "L");
  std::vector<std::string> indices;
  for (const Place::Step& step : place.steps) {
    const std::string index = step.index ? Hoist(*step.index, guarded.setup) : "";
    if (step.index) indices.push_back(index);
    guarded.lvalue += step.index ? Cat("[", index, "]") : step.selector;
    // Addresses wrap at their own width.
    if (step.index) offset += Cat(" + (ulong)(ptrdiff_t)", index, " * ", step.stride);
  }
  guarded.condition =
      Allows(lvalue, place.pointer ? place.pointer->getType() : ast_.VoidPtrTy, start, offset, place.size, mode);
  if (const std::string quick = QuickTest(place, start, indices, mode); !quick.empty())
    guarded.condition = Cat("(__builtin_expect(", quick, ", 1) || ", guarded.condition, ")");
  return guarded;
}

// Enough for the access to be right, in 32 bits, which is what a GPU computes in. Empty if there is no such test.
std::string Instrumenter::QuickTest(const Place& place, const std::pair<std::string, std::string>& start,
                                    const std::vector<std::string>& indices, int mode) {
  std::vector<std::string> tests;
  int64_t end = place.offset + place.size;
  for (const Place::Step& step : place.steps) {
    if (!step.index) continue;
    if (SizeOf(ast_, step.index->getType()) > 4 || step.stride == 0 || step.extent > INT32_MAX) return "";
    end += (step.extent - 1) * step.stride;
    const std::string extent = place.variable
                                   ? Cat(step.extent)
                                   : Cat("__clsan_room(", start.second, ", (size_t)", start.first, " + ", place.offset,
                                         "L, ", place.size, ", ", step.stride, ", ", mode, ")");
    tests.push_back(Cat("(uint)", indices[tests.size()], " < ", extent));
  }
  if (place.variable)
    return place.offset >= 0 && end <= SizeOf(ast_, place.variable->getType()) ? Join(tests, " & ") : "";
  // Working out the room pays only if the compiler can move it out of a loop.
  const bool repeats = loops_ > 0 || !IsKernel(*function_);
  return tests.size() == 1 && repeats && llvm::isa<clang::DeclRefExpr>(place.pointer->IgnoreParenCasts()) ? tests[0]
                                                                                                          : "";
}

std::optional<std::string> Instrumenter::RewriteLoad(const clang::Expr& lvalue) {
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

std::optional<std::string> Instrumenter::RewriteStore(const clang::BinaryOperator& assignment) {
  const clang::Expr& lvalue = *assignment.getLHS();
  const clang::Expr& source = *assignment.getRHS();
  const std::optional<Place> place = PlaceToCheck(lvalue);
  if (!place) {
    const auto* name = dyn_cast<clang::DeclRefExpr>(lvalue.IgnoreParens());
    const auto* variable = name ? dyn_cast<clang::VarDecl>(name->getDecl()) : nullptr;
    if (!variable || assignment.isCompoundAssignmentOp() || !survey_.IsTraceable(*variable)) return std::nullopt;
    return Cat(variable->getNameAsString(), " = ", Capture(source, Shadow(*variable)));
  }

  // As in Clang, the right side is evaluated first.
  std::string setup;
  if (!assignment.isCompoundAssignmentOp()) {
    const std::string value = Hoist(source, setup);
    const Guarded guarded = Guard(lvalue, *place, __clsan_writes);
    return Cat("({ ", setup, guarded.setup, "if (", guarded.condition, ") ", guarded.lvalue, " = ", value, "; ", value,
               "; })");
  }
  std::string operand;
  if (!assignment.getLHS()->HasSideEffects(ast_) && !source.HasSideEffects(ast_)) {
    operand = Text(source);
  } else if (const clang::BinaryOperator* product = ProductIn(source)) {
    operand = Hoist(*product->getLHS(), setup);
    operand += Cat(" * ", Hoist(*product->getRHS(), setup));
  } else {
    operand = Hoist(source, setup);
  }
  return Update(lvalue, *place, setup, "", Cat(" ", assignment.getOpcodeStr().str(), " (", operand, ")"));
}

std::optional<std::string> Instrumenter::RewriteIncrement(const clang::UnaryOperator& increment) {
  const std::optional<Place> place = PlaceToCheck(*increment.getSubExpr());
  if (!place) return std::nullopt;
  const char* sign = increment.isIncrementOp() ? "++" : "--";
  return Update(*increment.getSubExpr(), *place, "", increment.isPrefix() ? sign : "",
                increment.isPrefix() ? "" : sign);
}

// Applies an operator to a copy. Its operand is evaluated whatever the check says, since it may hold a barrier.
std::string Instrumenter::Update(const clang::Expr& lvalue, const Place& place, const std::string& setup,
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
