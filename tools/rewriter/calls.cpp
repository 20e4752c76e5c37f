#include <algorithm>
#include "checks/kernels/fault_buffer_layout.h"
#include "instrumenter.h"
#include "support/text.h"
#include "types.h"

namespace clsan::rewriter {

namespace {

using Kind = Builtin::Kind;

// The argument as the user gave it. The driver's overloads for address spaces may differ from Clang's.
const clang::Expr& Unconverted(const clang::Expr& pointer) {
  const auto* cast = llvm::dyn_cast<clang::ImplicitCastExpr>(&pointer);
  return cast && cast->getCastKind() != clang::CK_LValueToRValue && cast->getSubExpr()->getType()->isPointerType()
             ? Unconverted(*cast->getSubExpr())
             : pointer;
}

std::string CallOf(const clang::CallExpr& call, const std::vector<std::string>& arguments) {
  return Cat(call.getDirectCallee()->getNameAsString(), "(", Join(arguments, ", "), ")");
}

}  // namespace

// Clang evaluates arguments from left to right, so the regions come last.
std::string Instrumenter::RewriteOwnCall(const clang::CallExpr& call, const std::string& result_region) {
  std::vector<std::string> arguments;
  const bool is_kernel = IsKernel(*call.getDirectCallee());
  std::vector<std::string> added = {is_kernel ? "__clsan->__log, __clsan->__launch" : "__clsan"};
  for (const clang::Expr* argument : call.arguments()) {
    if (HasRegion(argument->getType())) added.push_back(Cat(is_kernel ? "__clsan_pack(" : "(", Origin(*argument), ")"));
    arguments.push_back(Text(*argument));
  }
  if (!result_region.empty()) added.push_back(Cat("&", result_region));
  arguments.insert(arguments.end(), added.begin(), added.end());
  return CallOf(call, arguments);
}

std::optional<std::string> Instrumenter::RewriteBuiltinCall(const clang::CallExpr& call) {
  const std::string name = call.getDirectCallee()->getNameAsString();
  const Builtin builtin = Builtin::Named(name);
  // Some drivers declare these with another type than Clang does.
  if (call.getType()->isPointerType() && name.starts_with("to_"))
    return Cat("((", Declare(ast_, call.getType(), ""), ")", CallOf(call, {Text(*call.getArg(0))}), ")");
  if (builtin.kind == Kind::kImageWrite) return RewriteImageWrite(call);
  const bool takes_pointer = std::any_of(call.arg_begin(), call.arg_end(), [](const clang::Expr* argument) {
    return argument->getType()->isPointerType();
  });
  if (!takes_pointer || builtin.kind == Kind::kHarmless) return std::nullopt;
  if (builtin.kind == Kind::kAsyncCopy) return RewriteAsyncCopy(call);
  if (builtin.kind != Kind::kUnknown) return RewritePointerBuiltin(call, builtin);
  result_.gaps.insert(Cat("calls of ", name));
  return std::nullopt;
}

std::string Instrumenter::RewritePointerBuiltin(const clang::CallExpr& call, const Builtin& builtin) {
  const bool is_vector = builtin.kind == Kind::kVectorLoad || builtin.kind == Kind::kVectorStore;
  const int mode = builtin.kind == Kind::kAtomic       ? builtin.mode
                   : builtin.kind == Kind::kVectorLoad ? __clsan_reads
                                                       : __clsan_writes;
  std::string setup;
  std::vector<std::string> arguments;
  std::vector<std::string> conditions;
  for (const clang::Expr* argument : call.arguments()) {
    if (!argument->getType()->isPointerType()) {
      // A memory order must stay a constant.
      const bool stays = builtin.kind == Kind::kAtomic && argument->isIntegerConstantExpr(ast_);
      arguments.push_back(stays ? Text(*argument) : Hoist(*argument, setup));
      continue;
    }
    const clang::Expr& pointer = Unconverted(*argument);
    const auto names = HoistPointer(pointer, setup);
    const int64_t element = SizeOf(ast_, argument->getType()->getPointeeType());
    const std::string offset =
        is_vector ? Cat("(ulong)(ptrdiff_t)", arguments.back(), " * ", element * builtin.stride) : "0";
    conditions.push_back(Allows(call, pointer.getType(), names, offset, element * builtin.lanes, mode));
    arguments.push_back(names.first);
  }
  const std::string test = Cat("if (", Join(conditions, " && "), ") ");
  if (call.getType()->isVoidType()) return Cat("({ ", setup, test, CallOf(call, arguments), "; })");

  const std::string value = NewName();
  std::string text =
      Cat("({ ", setup, DeclareZero(ast_, call.getType(), value), test, value, " = ", CallOf(call, arguments), "; ");
  if (builtin.kind == Kind::kSecondResult) {
    const std::string spare = NewName();
    arguments.back() = Cat("&", spare);
    text += Cat("else { ", Declare(ast_, call.getArg(call.getNumArgs() - 1)->getType()->getPointeeType(), spare), "; ",
                value, " = ", CallOf(call, arguments), "; } ");
  }
  // A loop that tries a comparing exchange until it succeeds would never end.
  if (builtin.kind == Kind::kAtomic && conditions.size() == 2) text += Cat("else ", value, " = 1; ");
  return Cat(text, value, "; })");
}

// Every work-item must make the call, so it is shortened and never skipped.
std::string Instrumenter::RewriteAsyncCopy(const clang::CallExpr& call) {
  std::string setup;
  const clang::Expr* ends[] = {&Unconverted(*call.getArg(0)), &Unconverted(*call.getArg(1))};
  const std::pair<std::string, std::string> names[] = {HoistPointer(*ends[0], setup), HoistPointer(*ends[1], setup)};
  const std::string count = Hoist(*call.getArg(2), setup);
  const std::string stride = call.getNumArgs() == 5 ? Hoist(*call.getArg(3), setup) : "";
  std::vector<std::string> room;
  for (const size_t end : {0, 1}) {
    const int space = SpaceCode(ends[end]->getType());
    room.push_back(Cat("__clsan_clip(__clsan, ", AddSite(call), ", ", names[end].second, ", (size_t)", names[end].first,
                       ", ", count, ", ", space == 0 && !stride.empty() ? stride : "1", ", ",
                       SizeOf(ast_, call.getArg(0)->getType()->getPointeeType()), ", ",
                       int{end == 0 ? __clsan_writes : __clsan_reads}, ", ", space, ")"));
  }
  std::vector<std::string> arguments = {names[0].first, names[1].first,
                                        Cat("(size_t)__clsan_least(", Join(room, ", "), ")")};
  if (!stride.empty()) arguments.push_back(stride);
  arguments.push_back(Text(*call.getArg(call.getNumArgs() - 1)));
  return Cat("({ ", setup, CallOf(call, arguments), "; })");
}

std::string Instrumenter::RewriteImageWrite(const clang::CallExpr& call) {
  const clang::Expr& image = *call.getArg(0);
  const std::string origin = Origin(image);
  std::vector<std::string> arguments = {Text(image)};
  std::string setup;
  for (unsigned i = 1; i < call.getNumArgs(); ++i) arguments.push_back(Hoist(*call.getArg(i), setup));

  const std::string type = image.getType().getCanonicalType().getAsString();
  const auto is = [&](const char* part) { return type.find(part) != std::string::npos; };
  std::vector<std::string> extents = {"width"};
  if (!is("image1d")) extents.emplace_back("height");
  if (is("image3d") || is("_array")) extents.emplace_back(is("image3d") ? "depth" : "array_size");
  std::vector<std::string> coordinates(3, "0");
  std::vector<std::string> limits(3, "1");
  for (size_t i = 0; i < extents.size(); ++i) {
    coordinates[i] = extents.size() == 1 ? arguments[1] : Cat(arguments[1], ".s", i);
    limits[i] = Cat("get_image_", extents[i], "(", arguments[0], ")");
  }
  return Cat("({ ", setup, "if (__clsan_allows_pixel(__clsan, ", AddSite(call), ", ", origin, ", ",
             Join(coordinates, ", "), ", ", Join(limits, ", "), ")) ", CallOf(call, arguments), "; })");
}

}  // namespace clsan::rewriter
