#pragma once

#include <clang/AST/ASTContext.h>
#include <clang/AST/Decl.h>
#include <clang/AST/Expr.h>
#include <string>
#include "emitters/emitter.h"

namespace clsan::rewriter {

// "__global", and so on. Empty where the type has none.
std::string AddressSpaceOf(clang::QualType type);

// The tag under which the instrumented copy declares it. One that has none is given one, so that its type can be
// spelled.
std::string TagOf(const clang::TagDecl& tag);

// A declaration of a private variable that holds a value of `type`. With no name, the type as a cast takes it.
std::string Declare(const clang::ASTContext& ast, clang::QualType type, const std::string& name);

// The same, with zero as its value.
std::string DeclareZero(const clang::ASTContext& ast, clang::QualType type, const std::string& name);

AddressSpace SpaceBehind(clang::QualType pointer_type);

// The argument as the user gave it. The driver's overloads for address spaces may differ from Clang's.
const clang::Expr& Unconverted(const clang::Expr& pointer);

bool ContainsPointer(clang::QualType type);

std::string RegionParameter(const clang::ParmVarDecl& parameter);

// Whether a parameter of this type is followed by one for its region.
inline bool HasRegion(clang::QualType type) {
  return type->isPointerType() || type->isImageType() || type->isSamplerT();
}

}  // namespace clsan::rewriter
