#include <clang/Basic/SourceManager.h>
#include <span>
#include "checks/kernels/fault_buffer_layout.h"
#include "support/text.h"
#include "types.h"
#include "walk/access_walk.h"

namespace clsan::rewriter {

namespace {

using clang::LangAS;
using llvm::dyn_cast;

constexpr const char* kUnlimited = "__CLSAN_UNLIMITED";

}  // namespace

std::string AccessWalk::Origin(const clang::Expr& pointer) {
  const clang::Expr* expression = pointer.IgnoreParens();
  const clang::QualType type = expression->getType();
  if (type->isSamplerT()) return Cat("__clsan_make(0, ", SamplerMode(pointer), ", __clsan_unlimited_region)");
  if (const auto* cast = dyn_cast<clang::CastExpr>(expression)) return OriginOfCast(*cast);
  if (const auto* name = dyn_cast<clang::DeclRefExpr>(expression)) {
    const auto* variable = dyn_cast<clang::VarDecl>(name->getDecl());
    if (variable && survey_.IsTraceable(*variable)) return Shadow(*variable);
  } else if (const auto* unary = dyn_cast<clang::UnaryOperator>(expression)) {
    if (unary->getOpcode() == clang::UO_AddrOf) return OriginOfLvalue(*unary->getSubExpr(), type);
    if (unary->isIncrementDecrementOp()) return Origin(*unary->getSubExpr());
  } else if (const auto* binary = dyn_cast<clang::BinaryOperator>(expression)) {
    const bool from_right = binary->isCommaOp() || !binary->getLHS()->getType()->isPointerType();
    return Origin(from_right ? *binary->getRHS() : *binary->getLHS());
  } else if (const auto* choice = dyn_cast<clang::ConditionalOperator>(expression)) {
    std::string region = NewRegionVariable();
    const std::string condition = Text(*choice->getCond());
    const std::string first = Capture(*choice->getTrueExpr(), region);
    rewritten_by_origin_[choice] = Cat(condition, " ? ", first, " : ", Capture(*choice->getFalseExpr(), region));
    return region;
  } else if (const auto* call = dyn_cast<clang::CallExpr>(expression);
             call && call->getDirectCallee() && survey_.IsOwn(*call->getDirectCallee())) {
    std::string region = NewRegionVariable();
    rewritten_by_origin_[call] = RewriteOwnCall(*call, region);
    return region;
  }
  return UnknownOrigin(type);
}

std::string AccessWalk::OriginOfCast(const clang::CastExpr& cast) {
  const clang::Expr& operand = *cast.getSubExpr();
  if (cast.getCastKind() == clang::CK_NullToPointer) return "__CLSAN_NULL";
  if (llvm::isa<clang::StringLiteral>(operand.IgnoreParens())) {
    // Each mention of a literal may have an address of its own.
    std::string region = NewRegionVariable();
    std::string setup;
    const std::string text = Hoist(cast, setup);
    const int64_t size = SizeOf(ast_, operand.getType());
    const Span span = source_.SpanOf(operand.getSourceRange());
    const size_t id = result_.first_id + result_.variables.size();
    result_.variables.push_back(
        {input_.PlaceOf(span.begin), "string literal", "constant", static_cast<uint64_t>(size)});
    rewritten_by_origin_[&cast] =
        Cat("({ ", setup, region, " = __clsan_make((size_t)", text, ", ", size, ", ", id, "); ", text, "; })");
    return region;
  }
  if (cast.getCastKind() == clang::CK_ArrayToPointerDecay) return OriginOfLvalue(operand, cast.getType());
  if (!HasRegion(operand.getType())) return UnknownOrigin(cast.getType());
  std::string origin = Origin(operand);
  if (cast.getCastKind() != clang::CK_AddressSpaceConversion || origin == "__CLSAN_NULL" || origin == kUnlimited)
    return origin;

  // The same place can have another number in another address space.
  std::string region = NewRegionVariable();
  std::string setup;
  const std::string from = Hoist(operand, setup);
  const std::string to = NewName();
  rewritten_by_origin_[&cast] =
      Cat("({ ", setup, Declare(ast_, cast.getType(), to), " = (", Declare(ast_, cast.getType(), ""), ")", from, "; ",
          region, " = ", origin, "; if ((uint)", region, ".__id > __clsan_unlimited_region) ", region,
          ".__start += (ulong)(size_t)", to, " - (size_t)", from, "; ", to, "; })");
  return region;
}

std::string AccessWalk::OriginOfLvalue(const clang::Expr& lvalue, clang::QualType pointer_type) {
  const std::optional<Place> place = Place::Of(ast_, lvalue);
  if (!place) return UnknownOrigin(pointer_type);
  return place->variable ? RegionOf(*place->variable, /*at_its_address=*/true) : Origin(*place->pointer);
}

std::string AccessWalk::UnknownOrigin(clang::QualType pointer_type) {
  if (!pointer_type->isPointerType()) return kUnlimited;
  const LangAS space = pointer_type->getPointeeType().getAddressSpace();
  // Private addresses differ for each work-item, and a GPU numbers each bank of constants from zero.
  if (space == LangAS::opencl_private || space == LangAS::opencl_constant) {
    NoteGap("private or constant pointers that pass through memory or an integer");
    return kUnlimited;
  }
  result_.looks_up = true;
  return "__CLSAN_UNKNOWN";
}

std::string AccessWalk::RegionOf(const clang::VarDecl& variable, bool at_its_address) {
  const clang::QualType type = variable.getType();
  const int64_t size = SizeOf(ast_, type);
  if (size == 0) NoteGap("arrays that are declared without a size");
  if (size == 0 || type->getBaseElementTypeUnsafe()->isOpenCLSpecificType()) return kUnlimited;
  const std::string name = variable.getNameAsString();
  return Cat("__clsan_make(", at_its_address ? Cat("(size_t)&", name) : "0", ", ", size, ", ",
             RegionId(variable, name, 0, size), "UL)");
}

std::string AccessWalk::RegionOfAccess(const Place& place) {
  if (!place.IsInMember()) return RegionOf(*place.variable, /*at_its_address=*/false);
  std::string name = place.variable->getNameAsString();
  for (const Place::Step& step : std::span(place.steps).first(place.member_steps)) name += step.selector;
  return Cat("__clsan_make(", place.member_offset, ", ", place.member_size, ", ",
             RegionId(*place.variable, name, place.member_offset, place.member_size), "UL)");
}

uint64_t AccessWalk::RegionId(const clang::VarDecl& variable, const std::string& name, int64_t offset, int64_t size) {
  const clang::QualType type = variable.getType();
  const auto [known, is_new] =
      variable_ids_.try_emplace({&variable, name}, result_.first_id + result_.variables.size());
  if (is_new) {
    const clang::SourceManager& sources = ast_.getSourceManager();
    const std::string space = AddressSpaceOf(type);
    result_.variables.push_back({input_.PlaceOf(sources.getFileOffset(sources.getFileLoc(variable.getLocation()))),
                                 name, space.empty() ? "private" : space.substr(2), static_cast<uint64_t>(size),
                                 function_->getNameAsString()});
  }
  if (type.getAddressSpace() != LangAS::opencl_local) return known->second;
  const uint64_t id = known->second | uint64_t{1} << __clsan_is_local_bit;
  if (!Detects(__clsan_detects_with_shadows)) return id;
  if (local_places_.try_emplace(&variable, local_bytes_).second)
    local_bytes_ += llvm::alignTo(SizeOf(ast_, type), __clsan_largest_granule);
  return id | (local_places_[&variable] + offset) << __clsan_place_bit;
}

std::string AccessWalk::Shadow(const clang::VarDecl& variable) {
  std::string& name = shadows_[&variable];
  if (name.empty()) name = NewRegionVariable();
  return name;
}

std::string AccessWalk::NewRegionVariable() { return NewVariable("__clsan_region", kUnlimited); }

std::string AccessWalk::Capture(const clang::Expr& pointer, const std::string& destination) {
  std::string setup;
  const auto [value, region] = HoistPointer(pointer, setup);
  return Cat("({ ", setup, destination, " = ", region, "; ", value, "; })");
}

std::pair<std::string, std::string> AccessWalk::HoistPointer(const clang::Expr& pointer, std::string& setup) {
  const std::string origin = Origin(pointer);
  std::pair names{Hoist(pointer, setup), NewName()};
  setup += Cat("__clsan_region ", names.second, " = ", origin, "; ");
  return names;
}

}  // namespace clsan::rewriter
