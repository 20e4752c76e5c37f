#include "survey.h"

#include <clang/AST/Expr.h>
#include <clang/Basic/SourceManager.h>
#include <algorithm>
#include "builtins.h"
#include "refusal.h"
#include "support/text.h"
#include "types.h"

namespace clsan::rewriter {

namespace {

using clang::LangAS;
using llvm::dyn_cast;
using llvm::isa;

bool MentionsAddress(const clang::Stmt* statement) {
  const auto* cast = llvm::dyn_cast_or_null<clang::CastExpr>(statement);
  return (cast && cast->getCastKind() == clang::CK_PointerToIntegral) ||
         (statement && std::any_of(statement->child_begin(), statement->child_end(), MentionsAddress));
}

bool IsShared(clang::QualType type) {
  return type.getAddressSpace() == LangAS::opencl_global || type.getAddressSpace() == LangAS::opencl_constant;
}

// Whether it can give a pointer that no argument of the kernel leads to.
bool ImportsPointer(const clang::Expr& expression) {
  const clang::QualType type = expression.getType();
  if (const auto* member = dyn_cast<clang::MemberExpr>(&expression)) {
    return llvm::cast<clang::FieldDecl>(member->getMemberDecl())->getParent()->isUnion() && ContainsPointer(type);
  }
  const auto* cast = dyn_cast<clang::CastExpr>(&expression);
  if (!cast) return isa<clang::AsTypeExpr>(expression) && type->isPointerType();
  const clang::QualType from = cast->getSubExpr()->getType();
  switch (cast->getCastKind()) {
    case clang::CK_IntegralToPointer:
      return !MentionsAddress(cast->getSubExpr());
    case clang::CK_LValueToRValue:
      return ContainsPointer(type) && IsShared(from);
    case clang::CK_BitCast:
    case clang::CK_AddressSpaceConversion: {
      if (!type->isPointerType() || !from->isPointerType()) return false;
      const clang::QualType before = from->getPointeeType();
      const clang::QualType after = type->getPointeeType();
      // Behind a generic pointer or under another type, a later load would not show.
      return (ContainsPointer(before) || ContainsPointer(after)) &&
             (IsShared(before) || before->getUnqualifiedDesugaredType() != after->getUnqualifiedDesugaredType());
    }
    default:
      return false;
  }
}

bool FillsFloatsUnseen(const clang::Expr& expression) {
  if (const clang::FunctionDecl* callee = CalleeOf(expression)) return callee->getNameAsString().starts_with("async_");
  if (const auto* member = dyn_cast<clang::MemberExpr>(&expression))
    return llvm::cast<clang::FieldDecl>(member->getMemberDecl())->getParent()->isUnion();
  const auto* cast = dyn_cast<clang::CastExpr>(&expression);
  if (!cast || !cast->getType()->isPointerType() || !cast->getSubExpr()->getType()->isPointerType()) return false;
  const clang::QualType before = cast->getSubExpr()->getType()->getPointeeType();
  const clang::QualType after = cast->getType()->getPointeeType();
  return !IsShared(before) && (before->hasFloatingRepresentation() != after->hasFloatingRepresentation() ||
                               before->isRecordType() != after->isRecordType());
}

}  // namespace

const clang::VarDecl* NamedVariable(const clang::Stmt* statement) {
  const auto* expression = llvm::dyn_cast_or_null<clang::Expr>(statement);
  const auto* name = expression ? dyn_cast<clang::DeclRefExpr>(expression->IgnoreParens()) : nullptr;
  return name ? dyn_cast<clang::VarDecl>(name->getDecl()) : nullptr;
}

const clang::FunctionDecl* CalleeOf(const clang::Stmt& statement) {
  const auto* call = dyn_cast<clang::CallExpr>(&statement);
  return call ? call->getDirectCallee() : nullptr;
}

const clang::Expr* AddressedBy(const clang::Stmt& statement) {
  if (const auto* unary = dyn_cast<clang::UnaryOperator>(&statement); unary && unary->getOpcode() == clang::UO_AddrOf)
    return unary->getSubExpr();
  const auto* cast = dyn_cast<clang::CastExpr>(&statement);
  return cast && cast->getCastKind() == clang::CK_ArrayToPointerDecay ? cast->getSubExpr() : nullptr;
}

bool IsWritableByOthers(clang::QualType type) {
  return type.getAddressSpace() == LangAS::opencl_global || type.getAddressSpace() == LangAS::opencl_local;
}

Survey::Survey(const clang::ASTContext& ast, bool is_unit) : is_unit(is_unit) { Visit(*ast.getTranslationUnitDecl()); }

bool Survey::IsOwn(const clang::FunctionDecl& function) const {
  const clang::SourceManager& sources = function.getASTContext().getSourceManager();
  return !function.isImplicit() && !function.isVariadic() && sources.isInMainFile(function.getLocation()) &&
         (function.isDefined() || is_unit);
}

bool Survey::IsPlain(const clang::VarDecl& variable) const {
  return variable.hasLocalStorage() && variable.getType().getAddressSpace() != LangAS::opencl_local &&
         !escaped.contains(&variable);
}

bool Survey::IsTraceable(const clang::VarDecl& variable) const {
  return HasRegion(variable.getType()) && !variable.getType()->isSamplerT() && IsPlain(variable) &&
         !llvm::isa_and_nonnull<clang::InitListExpr>(variable.getInit());
}

bool Survey::ReachesBarrier(const clang::Stmt* statement) const {
  if (!statement) return false;
  const auto reaches = [&](const clang::Stmt* child) { return ReachesBarrier(child); };
  if (std::any_of(statement->child_begin(), statement->child_end(), reaches)) return true;
  const auto* call = dyn_cast<clang::CallExpr>(statement);
  const clang::FunctionDecl* callee = call ? call->getDirectCallee() : nullptr;
  if (!callee) return false;
  if (!IsOwn(*callee)) return IsCollective(callee->getNameAsString());
  const auto [known, is_new] = reaches_barrier_.try_emplace(callee->getCanonicalDecl(), false);
  if (is_new) known->second = !callee->hasBody() || ReachesBarrier(callee->getBody());
  return known->second;
}

void Survey::Visit(const clang::DeclContext& scope) {
  for (const clang::Decl* declaration : scope.decls()) {
    if (!declaration->getASTContext().getSourceManager().isInMainFile(declaration->getLocation())) continue;
    if (const auto* variable = dyn_cast<clang::VarDecl>(declaration);
        variable && variable->getType().getAddressSpace() == LangAS::opencl_global) {
      reaches_other_memory = true;
      has_state = has_state || !variable->getType().isConstant(variable->getASTContext());
    } else if (const auto* tag = dyn_cast<clang::TagDecl>(declaration); tag && tag->isThisDeclarationADefinition()) {
      const auto* record = dyn_cast<clang::RecordDecl>(tag);
      if (!tag->getIdentifier()) {
        if (!record || !record->isAnonymousStructOrUnion()) unnamed_tags.push_back(tag);
      } else if (!tag->getParentFunctionOrMethod()) {
        outer_tags_.insert(tag->getName());
      } else if (outer_tags_.contains(tag->getName())) {
        throw Refusal(Cat("a function hides the type ", Quoted(tag->getName())));
      }
      Visit(*static_cast<const clang::DeclContext*>(tag));
    } else if (const auto* function = dyn_cast<clang::FunctionDecl>(declaration); function && IsOwn(*function)) {
      functions.push_back(function);
      for (const clang::ParmVarDecl* parameter : function->parameters()) {
        if (IsKernel(*function) && parameter->getType()->isRecordType() && ContainsPointer(parameter->getType()))
          reaches_other_memory = true;
      }
      Visit(*static_cast<const clang::DeclContext*>(function));
      if (function->doesThisDeclarationHaveABody()) Visit(function->getBody());
    }
  }
}

void Survey::Visit(const clang::Stmt* statement) {
  if (!statement) return;
  if (const auto* expression = dyn_cast<clang::Expr>(statement)) {
    if (expression->getType()->isBlockPointerType()) throw Refusal("the source uses blocks");
    reaches_other_memory = reaches_other_memory || ImportsPointer(*expression);
    fills_floats_unseen = fills_floats_unseen || FillsFloatsUnseen(*expression);
  }
  if (const auto* call = dyn_cast<clang::CallExpr>(statement); call && call->getDirectCallee()) {
    const std::string name = call->getDirectCallee()->getNameAsString();
    has_barriers = has_barriers || NeedsWholeGroup(name);
    guesses_local_pointers = guesses_local_pointers || name == "to_local";
    calls_kernels = calls_kernels || IsKernel(*call->getDirectCallee());
    uses_sub_groups = uses_sub_groups || DependsOnSubGroups(name);
    if (!IsOwn(*call->getDirectCallee()) && call->getType()->isPointerType()) reaches_other_memory = true;
  }
  const auto* unary = dyn_cast<clang::UnaryOperator>(statement);
  const bool is_assembly = isa<clang::AsmStmt>(statement);
  reaches_other_memory = reaches_other_memory || is_assembly;
  for (const clang::Stmt* child : statement->children()) {
    if (is_assembly || (unary && unary->getOpcode() == clang::UO_AddrOf)) escaped.insert(NamedVariable(child));
    Visit(child);
  }
}

}  // namespace clsan::rewriter
