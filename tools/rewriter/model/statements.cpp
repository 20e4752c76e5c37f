#include "model/lowering.h"
#include "model/slice.h"

namespace clsan::rewriter {

using llvm::dyn_cast;
using llvm::isa;

namespace {

bool HasJump(const clang::Stmt* statement) {
  return statement && (isa<clang::BreakStmt, clang::ContinueStmt>(statement) ||
                       std::any_of(statement->child_begin(), statement->child_end(), HasJump));
}

}  // namespace

proof::Function Lowering::OfBody(const clang::FunctionDecl& function, const WalkedFunction& walked,
                                 Signature& signature) {
  walked_ = &walked;
  results_ = NewVariables(function.getReturnType());
  for (const clang::ParmVarDecl* parameter : function.parameters()) {
    Lanes& variables = signature.parameters.emplace_back();
    if (survey_.IsPlain(*parameter)) variables = variables_[parameter] = NewVariables(parameter->getType());
    if (IsKernel(function) && !survey_.calls_kernels && parameter->getType()->isRecordType())
      unchanged_structures_.insert(parameter);
  }
  FindUnchangedStructures(function.getBody());
  if (walked.has_gap) Emit(Op::kUnseen, {});
  Block(return_label_, [&] { Lower(function.getBody()); });

  const bool has_all_sites = std::all_of(walked.sites.begin(), walked.sites.end(),
                                         [&](const auto& entry) { return modelled_.contains(entry.first); });
  if (is_opaque_ || !has_all_sites) function_.code = {{.op = Op::kOpaque}};
  const std::vector<bool> kept = Slice(function_, results_.size());
  for (Lanes& variables : signature.parameters) {
    for (Operand& variable : variables)
      variable = kept[variable] ? static_cast<Operand>(std::count(kept.begin(), kept.begin() + variable, true))
                                : proof::kNoOperand;
  }
  return std::move(function_);
}

proof::Function Lowering::OfLaunch(const clang::FunctionDecl& kernel) {
  std::vector<Lanes> arguments;
  for (const clang::ParmVarDecl* parameter : kernel.parameters()) {
    const clang::QualType type = parameter->getType();
    Lanes& lanes = arguments.emplace_back();
    for (int64_t lane = 0; lane < LaneCount(type); ++lane) {
      const bool is_object = type->isPointerType() || type->isImageType();
      lanes.push_back(Emit({.op = is_object ? Op::kObjectArgument : Op::kScalarArgument,
                            .type = LaneType(type),
                            .index = parameter->getFunctionScopeIndex(),
                            .number = lane * LaneType(type).bits / 8}));
    }
  }
  Call(kernel, arguments);
  Slice(function_, 0);
  return std::move(function_);
}

// A member of one that is only ever loaded from can be taken from the launch's arguments.
void Lowering::FindUnchangedStructures(const clang::Stmt* statement) {
  if (!statement || unchanged_structures_.empty()) return;
  const auto* cast = dyn_cast<clang::CastExpr>(statement);
  const std::optional<Place> loaded =
      cast && cast->getCastKind() == clang::CK_LValueToRValue ? Place::Of(ast_, *cast->getSubExpr()) : std::nullopt;
  if (loaded && loaded->variable) {
    for (const Place::Step& step : loaded->steps) FindUnchangedStructures(step.index);
    return;
  }
  unchanged_structures_.erase(NamedVariable(statement));
  for (const clang::Stmt* child : statement->children()) FindUnchangedStructures(child);
}

void Lowering::Lower(const clang::Stmt* statement) {
  constexpr size_t kMostInstructions = 1 << 20;
  is_opaque_ = is_opaque_ || function_.code.size() > kMostInstructions;
  if (!statement || is_opaque_ || isa<clang::NullStmt>(statement)) return;
  if (const auto* expression = dyn_cast<clang::Expr>(statement)) {
    expression->isGLValue() ? void(Locate(*expression)) : void(Value(*expression));
  } else if (isa<clang::CompoundStmt>(statement)) {
    InScope([&] {
      for (const clang::Stmt* child : statement->children()) Lower(child);
    });
  } else if (const auto* declarations = dyn_cast<clang::DeclStmt>(statement)) {
    for (const clang::Decl* declaration : declarations->decls()) {
      if (const auto* variable = dyn_cast<clang::VarDecl>(declaration)) Declare(*variable);
    }
  } else if (const auto* choice = dyn_cast<clang::IfStmt>(statement)) {
    If(
        Condition(*choice->getCond()), [&] { Lower(choice->getThen()); }, [&] { Lower(choice->getElse()); });
  } else if (const auto* counted = dyn_cast<clang::ForStmt>(statement)) {
    InScope([&] {
      is_opaque_ = is_opaque_ || HasJump(counted->getInit());
      Lower(counted->getInit());
      LowerLoop(counted->getCond(), counted->getBody(), counted->getInc(), /*runs_once=*/false);
    });
  } else if (const auto* tested_first = dyn_cast<clang::WhileStmt>(statement)) {
    LowerLoop(tested_first->getCond(), tested_first->getBody(), nullptr, /*runs_once=*/false);
  } else if (const auto* tested_last = dyn_cast<clang::DoStmt>(statement)) {
    LowerLoop(tested_last->getCond(), tested_last->getBody(), nullptr, /*runs_once=*/true);
  } else if (const auto* cases = dyn_cast<clang::SwitchStmt>(statement)) {
    LowerSwitch(*cases);
  } else if (const auto* exit = dyn_cast<clang::ReturnStmt>(statement)) {
    if (exit->getRetValue()) Set(results_, Value(*exit->getRetValue()));
    Leave(return_label_);
  } else if (isa<clang::BreakStmt, clang::ContinueStmt>(statement)) {
    Leave(isa<clang::BreakStmt>(statement) ? break_label_ : continue_label_);
  } else if (const auto* attributed = dyn_cast<clang::AttributedStmt>(statement)) {
    Lower(attributed->getSubStmt());
  } else {
    is_opaque_ = true;
  }
}

void Lowering::Declare(const clang::VarDecl& variable) {
  if (!variable.hasLocalStorage()) return;
  if (survey_.IsPlain(variable)) {
    variables_[&variable] = NewVariables(variable.getType());
    in_scope_.append(variables_[&variable]);
  }
  const Lanes value = variable.hasInit() ? Value(*variable.getInit()) : Lanes();
  if (variables_.contains(&variable)) Set(variables_[&variable], value);
}

// The prover would otherwise work to keep values that nothing can use.
void Lowering::InScope(Body body) {
  Lanes outer = std::exchange(in_scope_, {});
  body();
  Set(std::exchange(in_scope_, std::move(outer)), {});
}

// The first turn of a do-while is written out, so that each turn of the loop is behind its test.
void Lowering::LowerLoop(const clang::Expr* condition, const clang::Stmt* body, const clang::Expr* step,
                         bool runs_once) {
  const auto turn = [&] { Block(continue_label_, [&] { Lower(body); }); };
  // Compilers differ in which loop a jump in a loop's head belongs to.
  is_opaque_ = is_opaque_ || HasJump(condition) || HasJump(step);
  Block(break_label_, [&] {
    if (runs_once) turn();
    const auto* literal = runs_once ? dyn_cast<clang::IntegerLiteral>(condition->IgnoreParenImpCasts()) : nullptr;
    if (literal && literal->getValue() == 0) return;
    const Operand start = Emit(Op::kLoop, {});
    if (condition)
      If(
          Condition(*condition), [] {}, [&] { Leave(break_label_); });
    turn();
    Lower(step);
    function_.code[start].index = std::ssize(function_.code);
  });
}

// Blocks nest so that leaving the nth comes out at the nth label, from where the code falls through.
void Lowering::LowerSwitch(const clang::SwitchStmt& choice) {
  const Lanes selector = Value(*choice.getCond());
  const auto* body = dyn_cast<clang::CompoundStmt>(choice.getBody());
  if (!body || selector.empty() || HasJump(choice.getCond())) return void(is_opaque_ = true);
  Block(break_label_, [&] {
    std::vector<const clang::SwitchCase*> labels;
    for (const clang::Stmt* child : body->body()) {
      for (const clang::SwitchCase* label; (label = dyn_cast<clang::SwitchCase>(child)); child = label->getSubStmt())
        labels.push_back(label);
    }
    std::map<const clang::SwitchCase*, Operand> blocks;
    for (const clang::SwitchCase* label : llvm::reverse(labels)) blocks[label] = Emit(Op::kBlock, {});
    Operand otherwise = break_label_;
    for (const clang::SwitchCase* label : labels) {
      const auto* one = dyn_cast<clang::CaseStmt>(label);
      if (!one) {
        otherwise = blocks[label];
        continue;
      }
      is_opaque_ = is_opaque_ || one->caseStmtIsGNURange();
      const Operand value =
          Constant(TypeOf(selector[0]), one->getLHS()->EvaluateKnownConstInt(ast_).extOrTrunc(64).getZExtValue());
      If(Emit(Op::kEqual, kInt, selector[0], value), [&] { Leave(blocks[label]); });
    }
    Leave(otherwise);
    InScope([&] {
      for (const clang::Stmt* child : body->body()) {
        for (const clang::SwitchCase* label; (label = dyn_cast<clang::SwitchCase>(child)); child = label->getSubStmt())
          function_.code[blocks[label]].index = std::ssize(function_.code);
        Lower(child);
      }
    });
  });
}

}  // namespace clsan::rewriter
