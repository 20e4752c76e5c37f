#include "place.h"

#include <clang/AST/ASTContext.h>
#include <algorithm>
#include "support/text.h"

namespace clsan::rewriter {

namespace {

using llvm::dyn_cast;

void AddSubscript(const clang::ASTContext& ast, Place& place, const clang::Expr& index, int64_t stride) {
  const auto constant = index.getIntegerConstantExpr(ast);
  if (!constant || !constant->isSignedIntN(31) || (constant->isUnsigned() && constant->isSignBitSet()) ||
      index.HasSideEffects(ast))
    return place.steps.push_back({.index = &index, .stride = stride});
  place.steps.push_back({Cat("[", constant->getExtValue(), "]")});
  place.offset += constant->getExtValue() * stride;
}

// What an operand of ->, * or [] points into. The caller adds the subscript.
std::optional<Place> Behind(const clang::ASTContext& ast, const clang::Expr& pointer) {
  const auto* cast = dyn_cast<clang::ImplicitCastExpr>(pointer.IgnoreParens());
  if (cast && cast->getCastKind() == clang::CK_ArrayToPointerDecay &&
      !llvm::isa<clang::StringLiteral>(cast->getSubExpr()->IgnoreParens()))
    return Place::Of(ast, *cast->getSubExpr());
  return Place{.pointer = &pointer};
}

std::optional<Place> Dereferenced(const clang::ASTContext& ast, const clang::Expr& pointer) {
  std::optional<Place> place = Behind(ast, pointer);
  if (place) place->steps.push_back({"[0]"});
  return place;
}

std::optional<Place> OfMember(const clang::ASTContext& ast, const clang::MemberExpr& member) {
  std::optional<Place> place =
      member.isArrow() ? Dereferenced(ast, *member.getBase()) : Place::Of(ast, *member.getBase());
  if (!place) return place;
  const clang::ValueDecl* field = member.getMemberDecl();
  if (field->getIdentifier()) place->steps.push_back({Cat(".", field->getName().str())});
  place->offset += ast.toCharUnitsFromBits(static_cast<int64_t>(ast.getFieldOffset(field))).getQuantity();
  const auto* declared = llvm::dyn_cast<clang::FieldDecl>(field);
  if (place->variable && !place->HasSubscript() && declared && !declared->getParent()->isUnion() &&
      field->getType()->isConstantArrayType()) {
    place->member_steps = place->steps.size();
    place->member_offset = place->offset;
    place->member_size = SizeOf(ast, field->getType());
  }
  return place;
}

std::optional<Place> OfComponents(const clang::ASTContext& ast, const clang::ExtVectorElementExpr& components) {
  std::optional<Place> place =
      components.isArrow() ? Dereferenced(ast, *components.getBase()) : Place::Of(ast, *components.getBase());
  if (!place) return place;
  place->steps.push_back({Cat(".", components.getAccessor().getName().str())});
  if (std::exchange(place->is_components, true)) return place;
  llvm::SmallVector<uint32_t> lanes;
  components.getEncodedElementAccess(lanes);
  const auto [first, last] = std::minmax_element(lanes.begin(), lanes.end());
  const int64_t lane_size = SizeOf(ast, components.getType()) / static_cast<int64_t>(llvm::PowerOf2Ceil(lanes.size()));
  place->offset += *first * lane_size;
  place->size = (*last - *first + 1) * lane_size;
  return place;
}

}  // namespace

int64_t SizeOf(const clang::ASTContext& ast, clang::QualType type) {
  return type->isIncompleteType() ? 0 : ast.getTypeSizeInChars(type).getQuantity();
}

std::optional<Place> Place::Of(const clang::ASTContext& ast, const clang::Expr& lvalue) {
  const clang::Expr* expression = lvalue.IgnoreParens();
  std::optional<Place> place;
  if (const auto* name = dyn_cast<clang::DeclRefExpr>(expression)) {
    if (const auto* variable = dyn_cast<clang::VarDecl>(name->getDecl())) place = Place{.variable = variable};
  } else if (const auto* unary = dyn_cast<clang::UnaryOperator>(expression);
             unary && unary->getOpcode() == clang::UO_Deref) {
    place = Dereferenced(ast, *unary->getSubExpr());
  } else if (const auto* member = dyn_cast<clang::MemberExpr>(expression)) {
    place = OfMember(ast, *member);
  } else if (const auto* components = dyn_cast<clang::ExtVectorElementExpr>(expression)) {
    place = OfComponents(ast, *components);
  } else if (const auto* subscript = dyn_cast<clang::ArraySubscriptExpr>(expression)) {
    const clang::Expr& base = *subscript->getBase();
    place = base.getType()->isPointerType() ? Behind(ast, base) : Of(ast, base);
    if (place)
      AddSubscript(ast, *place, *subscript->getIdx(), place->is_components ? 0 : SizeOf(ast, subscript->getType()));
  }
  if (place && !place->is_components) place->size = SizeOf(ast, expression->getType());
  return place;
}

int64_t Place::Alignment(const clang::ASTContext& ast, const clang::Expr& lvalue) const {
  constexpr int64_t kLargest = 128;  // Of a built-in type, which is all that a buffer promises.
  const clang::QualType pointee = pointer ? pointer->getType()->getPointeeType() : clang::QualType();
  if (!pointer || SizeOf(ast, pointee) == 0) return 1;
  // A structure may be packed, or off for the sake of a member that is not this one.
  const clang::Expr* whole = lvalue.IgnoreParens();
  while (const auto* components = dyn_cast<clang::ExtVectorElementExpr>(whole))
    whole = components->getBase()->IgnoreParens();
  const clang::QualType accessed =
      whole == pointer->IgnoreParens() && whole != lvalue.IgnoreParens() ? pointee : whole->getType();
  const int64_t bits = kLargest | SizeOf(ast, pointee) | ast.getTypeAlignInChars(pointee).getQuantity() |
                       ast.getTypeAlignInChars(accessed).getQuantity();
  return bits & -bits;
}

bool Place::IsSurelyInside(const clang::ASTContext& ast) const {
  return variable && offset >= 0 && offset + size <= SizeOf(ast, variable->getType()) && !HasSubscript();
}

bool Place::HasSubscript() const {
  return std::any_of(steps.begin(), steps.end(), [](const Step& step) { return step.index != nullptr; });
}

}  // namespace clsan::rewriter
