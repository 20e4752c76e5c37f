#include <clang/AST/Attr.h>
#include <clang/AST/TypeLoc.h>
#include <llvm/Support/Regex.h>
#include "checks/kernels/fault_buffer_layout.h"
#include "refusal.h"
#include "support/text.h"
#include "types.h"
#include "walk/access_walk.h"

namespace clsan::rewriter {

namespace {

using clang::LangAS;
using llvm::dyn_cast;

std::string TaintParameter(const clang::ParmVarDecl& parameter) {
  return Cat("__clsan_taint", parameter.getFunctionScopeIndex());
}

// Clang leaves it out of a statement's range.
bool EndsBeforeSemicolon(const clang::Stmt& statement) {
  if (const auto* choice = dyn_cast<clang::IfStmt>(&statement))
    return EndsBeforeSemicolon(choice->getElse() ? *choice->getElse() : *choice->getThen());
  if (llvm::isa<clang::ForStmt, clang::WhileStmt>(statement)) return EndsBeforeSemicolon(*Loop::Of(statement).body);
  if (const auto* cases = dyn_cast<clang::SwitchStmt>(&statement)) return EndsBeforeSemicolon(*cases->getBody());
  if (const auto* label = dyn_cast<clang::SwitchCase>(&statement)) return EndsBeforeSemicolon(*label->getSubStmt());
  if (const auto* label = dyn_cast<clang::LabelStmt>(&statement)) return EndsBeforeSemicolon(*label->getSubStmt());
  if (const auto* hinted = dyn_cast<clang::AttributedStmt>(&statement))
    return EndsBeforeSemicolon(*hinted->getSubStmt());
  return !llvm::isa<clang::CompoundStmt, clang::NullStmt, clang::DeclStmt>(statement);
}

void AddReachable(const WalkedFunctions& functions, const WalkedFunction& function, KernelDescription& kernel) {
  if (!kernel.functions.insert(function.number).second) return;
  kernel.sees_groups = kernel.sees_groups || function.sees_groups;
  kernel.has_unseen_accesses = kernel.has_unseen_accesses || function.has_unseen_accesses || function.has_assembly;
  kernel.has_unseen_barriers = kernel.has_unseen_barriers || function.has_assembly;
  for (const clang::FunctionDecl* callee : function.callees) AddReachable(functions, functions.at(callee), kernel);
}

}  // namespace

AccessWalk::AccessWalk(const clang::ASTContext& ast, const Survey& survey, const Preprocessed& input,
                       const RewriteRequest& request, Rewritten& result)
    : ast_(ast),
      survey_(survey),
      input_(input),
      is_cpu_(request.is_cpu),
      detectors_(request.detectors),
      result_(result),
      source_(ast) {
  if (Detects(__clsan_detects_with_shadows)) signals_.emplace(survey);
  if (Detects(__clsan_detects_races))
    has_ghosts_ = votes_.emplace(ast, survey, request.may_vote_inside_loops).HasVotes();
  if (Detects(__clsan_detects_uninitialized)) taints_.emplace(ast, survey);
}

std::string AccessWalk::RewriteAll() {
  for (const clang::TagDecl* tag : survey_.unnamed_tags) {
    source_.Always({source_.SpanOf(tag->getBraceRange().getBegin()), Cat(" ", TagOf(*tag), " {")});
  }
  for (const clang::FunctionDecl* function : survey_.functions) ExtendSignature(*function);
  std::vector<Edit> bodies;
  for (const clang::FunctionDecl* function : survey_.functions) {
    if (function->doesThisDeclarationHaveABody()) bodies.push_back(RewriteBody(*function));
  }
  result_.function_count = static_cast<uint32_t>(functions_.size());
  for (const auto& [function, walked] : functions_) {
    if (IsKernel(*function)) AddReachable(functions_, walked, result_.kernels[function->getNameAsString()]);
  }
  return source_.Splice(source_.Whole(), std::move(bodies));
}

void AccessWalk::ExtendSignature(const clang::FunctionDecl& function) {
  const clang::FunctionTypeLoc type = function.getFunctionTypeLoc();
  if (!type) throw Refusal(Cat("the function ", Quoted(function.getName()), " is declared through a typedef"));
  std::string added =
      IsKernel(function) ? "__global uint* __clsan_log, uint __clsan_launch" : "__private __clsan_context* __clsan";
  for (const clang::ParmVarDecl* parameter : function.parameters()) {
    if (HasRegion(parameter->getType()))
      added += Cat(IsKernel(function) ? ", ulong4 __packed" : ", __clsan_region ", RegionParameter(*parameter));
    if (taints_ && taints_->HasTaint(function, parameter->getFunctionScopeIndex()) && !IsKernel(function) &&
        !survey_.is_unit)
      added += Cat(", __clsan_taint ", TaintParameter(*parameter));
  }
  if (IsKernel(function)) added += ShadowParameters(function);
  if (function.getReturnType()->isPointerType()) added += ", __private __clsan_region* __clsan_result";
  if (IsKernel(function))
    source_.Always({source_.SpanOf(function.getLocation()), Cat(" __CLSAN_SIZES ", function.getNameAsString())});
  // Intel's CPU compiler garbles a 3-vector that lives across a barrier. It takes those apart that come from a function
  // which it inlines early, but the checks may make the function too long for that.
  const auto* returned = function.getReturnType()->getAs<clang::VectorType>();
  if (is_cpu_ && survey_.has_barriers && returned && returned->getNumElements() == 3 &&
      !function.hasAttr<clang::NoInlineAttr>())
    source_.Always(
        {source_.SpanOf(function.getLocation()), Cat(" __attribute__((always_inline)) ", function.getNameAsString())});
  Span end = source_.SpanOf(type.getRParenLoc());
  if (function.param_empty()) end.begin = source_.SpanOf(type.getLParenLoc()).end;  // Over any "void".
  source_.Always({end, Cat(function.param_empty() ? "" : ", ", added, ")")});
}

std::string AccessWalk::KernelPrologue(const clang::FunctionDecl& kernel) {
  std::vector<BoundedParameter>& bounded = result_.kernels[kernel.getNameAsString()].parameters;
  result_.kernels[kernel.getNameAsString()].argument_count = kernel.getNumParams();
  std::string steps;
  for (const clang::ParmVarDecl* parameter : kernel.parameters()) {
    const clang::QualType type = parameter->getType();
    if (!HasRegion(type)) continue;
    const LangAS space = type->isPointerType() ? type->getPointeeType().getAddressSpace() : LangAS::Default;
    bounded.push_back({parameter->getFunctionScopeIndex(), parameter->getNameAsString(), space == LangAS::opencl_local,
                       type->isSamplerT()});
    if (type->isPointerType() && !type->getPointeeType()->isIncompleteType())
      bounded.back().alignment = ast_.getTypeAlignInChars(type->getPointeeType()).getQuantity();
    bounded.back().is_pointer = type->isPointerType();
    bounded.back().points_to_const = type->isPointerType() && type->getPointeeType().isConstant(ast_);
    const std::string region = RegionParameter(*parameter);
    const bool points = type->isPointerType() && parameter->getIdentifier();
    steps += Cat("__clsan_region ", region, " = __clsan_unpack(__packed", region, ", (size_t)",
                 points ? parameter->getNameAsString() : "0", ", ", survey_.calls_kernels || survey_.is_unit, ");\n");
    if (Detects(__clsan_detects_with_shadows) && type->isPointerType() && space != LangAS::opencl_local)
      steps += Cat(region, " = __clsan_shadowed(", region, ", __watched", region, ", __undefined", region, ");\n");
    if (points && space != LangAS::opencl_constant) steps += Cat("__CLSAN_LIST(", region, ")\n");
  }
  return Cat(
      "__clsan_region __clsan_regions[", bounded.size() + local_variables_ + 1, "];\n",
      "__clsan_context __clsan[1] = {{__clsan_log, __clsan_launch, 0, __CLSAN_LOOKS_UP ? __clsan_regions : 0}};\n",
      steps, StartDetectors(kernel, result_.kernels[kernel.getNameAsString()]));
}

Edit AccessWalk::RewriteBody(const clang::FunctionDecl& function) {
  function_ = &function;
  walked_ = &functions_[&function];
  walked_->number = static_cast<uint32_t>(functions_.size() - 1);
  shadows_.clear();
  declarations_.clear();
  local_variables_ = 0;
  local_bytes_ = 0;
  taint_variables_.clear();
  for (const clang::ParmVarDecl* parameter : function.parameters()) {
    shadows_[parameter] = RegionParameter(*parameter);
    if (HasTaint(parameter) && !IsKernel(function) && !survey_.is_unit)
      taint_variables_[parameter] = TaintParameter(*parameter);
  }
  if (votes_ && survey_.is_unit && !IsKernel(function) && !Votes()->obstacle.empty())
    result_.gaps.insert("barriers that are not checked for divergence, in functions that are linked");
  keeps_joins_ = is_cpu_ && survey_.ReachesBarrier(function.getBody());
  std::vector<Edit> edits;
  CollectWithJoin(*function.getBody(), edits);
  const std::string body = source_.Splice(source_.SpanOf(function.getBody()->getSourceRange()), std::move(edits));
  // Some pragmas must come first in their block.
  static const llvm::Regex opening("^[{]([ \n]*#pragma (OPENCL|STDC|clang fp) [^\n]*)*");
  llvm::SmallVector<llvm::StringRef> matches;
  opening.match(body, &matches);
  const size_t start = matches[0].size();
  return {source_.SpanOf(function.getBody()->getSourceRange()),
          Cat("\n#ifdef __CLSAN_DROPS_", walked_->number, "\n;\n#else\n", body.substr(0, start), "\n", declarations_,
              IsKernel(function) ? KernelPrologue(function) : "", body.substr(start), "\n#endif\n")};
}

std::string AccessWalk::Text(const clang::Stmt& statement) {
  std::vector<Edit> edits;
  Collect(&statement, edits);
  return source_.Splice(source_.SpanOf(statement.getSourceRange()), std::move(edits));
}

std::string AccessWalk::TextOfChildren(const clang::Stmt& statement) {
  std::vector<Edit> edits;
  CollectChildren(statement, edits);
  return source_.Splice(source_.SpanOf(statement.getSourceRange()), std::move(edits));
}

Span AccessWalk::WholeSpanOf(const clang::Stmt& statement) const {
  Span span = source_.SpanOf(statement.getSourceRange());
  if (EndsBeforeSemicolon(statement)) span.end = source_.Original(source_.Whole()).find(';', span.end) + 1;
  while (Trim(source_.Original({0, span.begin})).ends_with(kEndOfLoopHint))
    span.begin = source_.Original({0, span.begin}).rfind(kStartOfLoopHint);
  return span;
}

void AccessWalk::Collect(const clang::Stmt* statement, std::vector<Edit>& edits) {
  if (statement && !llvm::isa<clang::ConstantExpr>(statement) && !CollectVoted(*statement, edits))
    CollectUnvoted(*statement, edits);
}

void AccessWalk::CollectUnvoted(const clang::Stmt& statement, std::vector<Edit>& edits) {
  if (const auto* declarations = dyn_cast<clang::DeclStmt>(&statement))
    return CollectDeclarations(*declarations, edits);
  if (std::optional<std::string> text = Replacement(statement))
    return edits.push_back({source_.SpanOf(statement.getSourceRange()), std::move(*text)});
  if (llvm::isa<clang::AsmStmt>(statement)) {
    NoteGap("inline assembly");
    walked_->has_assembly = true;
  }
  if (const auto* loop = dyn_cast<clang::ForStmt>(&statement); loop && CollectCountedLoop(*loop, edits)) return;
  if (taints_ && CollectChoice(statement, edits)) return;
  if (detectors_ != 0 && Loop::Of(statement).body) return CollectLoop(statement, edits);
  if (!llvm::isa<clang::IfStmt, clang::SwitchStmt>(statement)) return CollectChildren(statement, edits);
  const clang::Expr* condition = ConditionOf(statement);
  detectors_ == 0 ? Collect(condition, edits)
                  : edits.push_back({source_.SpanOf(condition->getSourceRange()), RewriteCondition(statement)});
  for (const clang::Stmt* branch : statement.children()) {
    if (branch && branch != condition)
      llvm::isa<clang::IfStmt>(statement) ? CollectWithJoin(*branch, edits) : Collect(branch, edits);
  }
}

void AccessWalk::CollectChildren(const clang::Stmt& statement, std::vector<Edit>& edits) {
  for (const clang::Stmt* child : statement.children()) {
    // These load their operand with no conversion in the tree to show it.
    const auto* operand = llvm::isa<clang::AsTypeExpr, clang::ConvertVectorExpr>(statement)
                              ? llvm::cast<clang::Expr>(child)->IgnoreParens()
                              : nullptr;
    std::optional<std::string> load = operand && operand->isGLValue() ? RewriteLoad(*operand) : std::nullopt;
    load ? edits.push_back({source_.SpanOf(operand->getSourceRange()), std::move(*load)}) : Collect(child, edits);
  }
}

void AccessWalk::CollectDeclarations(const clang::DeclStmt& declarations, std::vector<Edit>& edits) {
  std::string listed;
  if (const std::string resets = &declarations == start_of_loop_ ? "" : ResetTaints(declarations); !resets.empty()) {
    const size_t start = source_.SpanOf(declarations.getSourceRange()).begin;
    edits.push_back({{start, start}, resets});
  }
  for (const clang::Decl* declaration : declarations.decls()) {
    const auto* variable = dyn_cast<clang::VarDecl>(declaration);
    if (variable && variable->getType().getAddressSpace() == LangAS::opencl_local) {
      listed += Cat(" __CLSAN_LIST(", RegionOf(*variable, /*at_its_address=*/true), ")");
      ++local_variables_;
    }
    // Any other's initializer must stay a constant.
    if (!variable || !variable->hasLocalStorage() || !variable->hasInit()) continue;
    if (survey_.IsTraceable(*variable)) {
      edits.push_back(
          {source_.SpanOf(variable->getInit()->getSourceRange()), Capture(*variable->getInit(), Shadow(*variable))});
    } else if (HasTaint(variable) && !llvm::isa<clang::InitListExpr>(variable->getInit()) &&
               !variable->getType()->isArrayType()) {
      edits.push_back({source_.SpanOf(variable->getInit()->getSourceRange()),
                       CaptureTaint(*variable->getInit(), TaintVariable(variable))});
    } else {
      Collect(variable->getInit(), edits);
    }
  }
  if (!listed.empty()) edits.push_back({source_.SpanOf(declarations.getEndLoc()), Cat(";", listed)});
}

std::optional<std::string> AccessWalk::Replacement(const clang::Stmt& statement) {
  if (auto done = rewritten_by_origin_.extract(&statement)) return std::move(done.mapped());
  if (const auto* value = detectors_ != 0 ? dyn_cast<clang::Expr>(&statement) : nullptr) {
    if (std::optional<std::string> text = RewriteGivenFloat(*value)) return text;
    if (std::optional<std::string> text = RewriteTainted(*value)) return text;
  } else if (std::optional<std::string> text = RewriteVotedJump(statement)) {
    return text;
  }
  if (const auto* cast = dyn_cast<clang::CastExpr>(&statement)) {
    return cast->getCastKind() == clang::CK_LValueToRValue ? RewriteLoad(*cast->getSubExpr()) : std::nullopt;
  }
  if (const auto* binary = dyn_cast<clang::BinaryOperator>(&statement))
    return binary->isAssignmentOp() ? RewriteStore(*binary) : std::nullopt;
  if (const auto* unary = dyn_cast<clang::UnaryOperator>(&statement))
    return unary->isIncrementDecrementOp() ? RewriteIncrement(*unary) : std::nullopt;
  if (const auto* call = dyn_cast<clang::CallExpr>(&statement); call && call->getDirectCallee()) {
    if (!survey_.IsOwn(*call->getDirectCallee())) return RewriteBuiltinCall(*call);
    return RewriteOwnCall(*call, call->getType()->isPointerType() ? NewRegionVariable() : "");
  }
  if (const auto* exit = dyn_cast<clang::ReturnStmt>(&statement)) {
    const clang::QualType result = function_->getReturnType();
    if ((exit->getRetValue() || result->isVoidType()) &&
        (keeps_joins_ || result->isPointerType() || (taints_ && taints_->ReturnsTaint(*function_))))
      return RewriteReturn(*exit);
  }
  return std::nullopt;
}

void AccessWalk::NoteCall(const clang::FunctionDecl& callee) {
  const bool is_own = survey_.IsOwn(callee);
  if (is_own && callee.getDefinition()) return void(walked_->callees.insert(callee.getDefinition()));
  const std::string name = callee.getNameAsString();
  walked_->sees_groups = walked_->sees_groups || is_own || DependsOnGroups(name);
}

void AccessWalk::NoteGap(std::string what) {
  walked_->has_gap = true;
  result_.gaps.insert(std::move(what));
}

std::string AccessWalk::NewName() { return Cat("__clsan_", ++names_); }

std::string AccessWalk::NewVariable(std::string_view type, std::string_view value) {
  std::string name = NewName();
  declarations_ += Cat(type, " ", name, " = ", value, ";\n");
  return name;
}

std::string AccessWalk::Hoist(const clang::Expr& value, std::string& setup) {
  std::string name = NewName();
  setup += Cat(Declare(ast_, value.getType(), name), " = (", Text(value), "); ");
  return name;
}

}  // namespace clsan::rewriter
