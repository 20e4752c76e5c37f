#include "types.h"

#include <clang/AST/Attr.h>
#include <clang/Basic/SourceManager.h>
#include <algorithm>
#include "refusal.h"
#include "support/text.h"

namespace clsan::rewriter {

namespace {

using clang::QualType;
using llvm::dyn_cast;

bool IsUsers(const clang::Decl& declaration) {
  return declaration.getASTContext().getSourceManager().isInMainFile(declaration.getLocation());
}

// Names are spelled out, since a variable may hide them; but not one that carries an alignment or the like.
const clang::TypedefNameDecl* NeededTypedef(const clang::ASTContext& ast, QualType type) {
  for (QualType plainer;; type = plainer) {
    if (const auto* named = dyn_cast<clang::TypedefType>(type.getTypePtr()); named && IsUsers(*named->getDecl())) {
      const clang::TypedefNameDecl* declaration = named->getDecl();
      if (declaration->hasAttrs() || llvm::isa<clang::VectorType>(declaration->getUnderlyingType().getTypePtr()))
        return declaration;
    }
    plainer = type.getSingleStepDesugaredType(ast);
    if (plainer == type) return nullptr;
  }
}

std::string SimpleName(const clang::ASTContext& ast, QualType type) {
  // OpenCL's short names: uint for unsigned int.
  const auto element = [&](QualType of) {
    const std::string name = SimpleName(ast, of.getCanonicalType());
    return name.starts_with("unsigned ") ? Cat("u", name.substr(9)) : name.substr(name.starts_with("signed ") ? 7 : 0);
  };
  if (const auto* vector = type->getAs<clang::VectorType>())
    return Cat(element(vector->getElementType()), vector->getNumElements());
  if (const auto* atomic = type->getAs<clang::AtomicType>()) return Cat("atomic_", element(atomic->getValueType()));
  if (const auto* builtin = type->getAs<clang::BuiltinType>()) return builtin->getName(ast.getPrintingPolicy()).str();
  const clang::TagDecl* tag = type->getAsTagDecl();
  if (tag && IsUsers(*tag)) return Cat(tag->getKindName().str(), " ", TagOf(*tag));
  if (tag && tag->getTypedefNameForAnonDecl()) return tag->getTypedefNameForAnonDecl()->getNameAsString();
  throw Refusal(Cat("the rewriter cannot spell the type ", Quoted(type.getAsString())));
}

std::string Spell(const clang::ASTContext& ast, QualType type, const std::string& inner) {
  const clang::TypedefNameDecl* name = NeededTypedef(ast, type);
  if (const clang::ArrayType* array = name ? nullptr : ast.getAsArrayType(type)) {
    const auto* sized = dyn_cast<clang::ConstantArrayType>(array);
    return Spell(ast, array->getElementType(),
                 Cat("(", inner, ")[", sized ? Cat(sized->getSize().getZExtValue()) : "", "]"));
  }
  const std::string rest = Cat(AddressSpaceOf(type), type.isConstQualified() ? " const" : "",
                               type.isVolatileQualified() ? " volatile " : " ", inner);
  if (!name && type->isPointerType()) return Spell(ast, type->getPointeeType(), Cat("*", rest));
  return Cat(name ? name->getNameAsString() : SimpleName(ast, type), " ", rest);
}

}  // namespace

std::string AddressSpaceOf(QualType type) {
  // Generic is what a pointer without one means, and not every driver has its keyword.
  const clang::LangAS space = type.getAddressSpace();
  return space == clang::LangAS::opencl_generic ? "" : clang::Qualifiers::getAddrSpaceAsString(space);
}

std::string TagOf(const clang::TagDecl& tag) {
  if (tag.getIdentifier()) return tag.getNameAsString();
  // As it would be mangled, which units must agree on.
  if (const clang::TypedefNameDecl* name = tag.getTypedefNameForAnonDecl(); name && !tag.getParentFunctionOrMethod())
    return Cat("__clsan_tag_", name->getNameAsString());
  return Cat("__clsan_tag", tag.getASTContext().getSourceManager().getFileOffset(tag.getBraceRange().getBegin()));
}

std::string Declare(const clang::ASTContext& ast, QualType type, const std::string& name) {
  return Spell(ast, type.getUnqualifiedType(), name);
}

std::string DeclareZero(const clang::ASTContext& ast, QualType type, const std::string& name) {
  return Cat(Declare(ast, type, name), " = ", type->isRecordType() ? "{}" : Cat("(", Declare(ast, type, ""), ")0"),
             ";");
}

AddressSpace SpaceBehind(QualType pointer_type) {
  const clang::LangAS space = pointer_type->getPointeeType().getAddressSpace();
  return space == clang::LangAS::opencl_global  ? kGlobalSpace
         : space == clang::LangAS::opencl_local ? kLocalSpace
                                                : kOtherSpace;
}

const clang::Expr& Unconverted(const clang::Expr& pointer) {
  const auto* cast = llvm::dyn_cast<clang::ImplicitCastExpr>(&pointer);
  return cast && cast->getCastKind() != clang::CK_LValueToRValue && cast->getSubExpr()->getType()->isPointerType()
             ? Unconverted(*cast->getSubExpr())
             : pointer;
}

std::string RegionParameter(const clang::ParmVarDecl& parameter) {
  return Cat("__clsan_region", parameter.getFunctionScopeIndex());
}

bool ContainsPointer(QualType type) {
  const clang::Type* element = type->getBaseElementTypeUnsafe();
  const clang::RecordDecl* record = element->getAsRecordDecl();
  return element->isPointerType() ||
         (record && std::any_of(record->field_begin(), record->field_end(),
                                [](const clang::FieldDecl* field) { return ContainsPointer(field->getType()); }));
}

}  // namespace clsan::rewriter
