#pragma once

#include <clang/AST/Stmt.h>
#include <llvm/ADT/STLFunctionalExtras.h>
#include <map>
#include <optional>
#include <vector>
#include "checks/kernels/proof/model.h"
#include "place.h"
#include "survey.h"
#include "walk/sites.h"

namespace clsan::rewriter {

// An operand or a variable for each lane of a value. Empty for a type that the model does not follow.
using Lanes = llvm::SmallVector<proof::Operand, 4>;

// How to call a function of the model.
struct Signature {
  uint32_t number = 0;
  std::vector<Lanes> parameters{};  // Their variables, or kNoOperand for those that it has no use for.
};

// Null if the function has no body here, or calls itself.
using FindSignature = llvm::function_ref<const Signature*(const clang::FunctionDecl&)>;

// Turns one function into instructions. What it does not understand becomes an unknown value or an opaque
// function; never a guess. The methods are spread over this folder.
class Lowering {
 public:
  Lowering(const clang::ASTContext& ast, const Survey& survey, FindSignature find_signature)
      : ast_(ast), survey_(survey), find_signature_(find_signature) {}

  // Each of these two can be called once.
  proof::Function OfBody(const clang::FunctionDecl& function, const WalkedFunction& walked, Signature& signature);
  proof::Function OfLaunch(const clang::FunctionDecl& kernel);

 private:
  using Op = proof::Op;
  using Operand = proof::Operand;
  using Body = llvm::function_ref<void()>;

  // An lvalue whose operands have been evaluated.
  struct Target {
    const clang::Expr* lvalue;
    Lanes variables{};
    Lanes variables_in_doubt{};  // A store changes one of these.
    Operand base = proof::kNoOperand;
    Operand address = proof::kNoOperand;
    std::optional<Place> place{};
  };

  // Instructions.
  Operand Emit(proof::Instruction instruction);
  Operand Emit(Op op, proof::Type type, Operand a = proof::kNoOperand, Operand b = proof::kNoOperand);
  Operand Constant(proof::Type type, int64_t number);
  Operand Convert(Operand value, proof::Type type);
  Operand Offset(Operand pointer, Operand count, int64_t stride);
  Operand Not(Operand value);
  void If(
      Operand condition, Body then, Body otherwise = [] {});
  void Block(Operand& label, Body body);
  void Leave(Operand label);
  Lanes NewVariables(clang::QualType type);
  Lanes Get(const Lanes& variables);
  void Set(const Lanes& variables, const Lanes& values);

  // Types.
  unsigned LaneCount(clang::QualType type) const;
  proof::Type LaneType(clang::QualType type) const;
  proof::Type TypeOf(Operand operand) const { return function_.code[operand].type; }
  // Only a value that cannot have come from a signed overflow may be kUnknown.
  Lanes Unknown(clang::QualType type, Op op = Op::kUndefined, Operand source = proof::kNoOperand);

  // Statements.
  void Lower(const clang::Stmt* statement);
  void Declare(const clang::VarDecl& variable);
  void InScope(Body body);
  void LowerLoop(const clang::Expr* condition, const clang::Stmt* body, const clang::Expr* step, bool runs_once);
  void LowerSwitch(const clang::SwitchStmt& choice);
  void FindUnchangedStructures(const clang::Stmt* statement);

  // Expressions.
  Lanes Value(const clang::Expr& expression);
  Lanes Compute(const clang::Expr& expression);
  Lanes Evaluated(const clang::Expr& expression);
  void LowerOperands(const clang::Expr& expression);
  Operand Condition(const clang::Expr& expression);
  Lanes OfCast(const clang::CastExpr& cast);
  Lanes OfUnary(const clang::UnaryOperator& unary);
  Lanes OfBinary(const clang::BinaryOperator& binary);
  Lanes OfAssignment(const clang::BinaryOperator& assignment);
  Lanes Choose(Operand condition, clang::QualType type, llvm::function_ref<Lanes()> first,
               llvm::function_ref<Lanes()> second);
  Lanes Arithmetic(clang::BinaryOperatorKind kind, clang::QualType type, const Lanes& left, const Lanes& right);
  Operand Compare(clang::BinaryOperatorKind kind, Operand left, Operand right);
  Lanes ConvertAll(const Lanes& values, clang::QualType type);

  // Lvalues.
  Lanes VariablesOf(const clang::Expr& lvalue) const;
  Lanes OfComponents(const clang::ExtVectorElementExpr& components);
  Target Locate(const clang::Expr& lvalue);
  Operand Object(int64_t size);
  void Touch(const Target& target);
  Lanes Read(const Target& target);
  void Write(const Target& target, const Lanes& values);
  const std::vector<Site>& TakeSites(const clang::Expr& access);
  void Access(const Site& site, Operand address, Operand base, bool is_global, proof::Coverage coverage);

  // Calls.
  Lanes OfCall(const clang::CallExpr& call);
  Lanes Call(const clang::FunctionDecl& callee, const std::vector<Lanes>& arguments);
  Lanes OfIntegerBuiltin(const std::string& name, const clang::CallExpr& call, const std::vector<Lanes>& arguments);
  Operand LaneOfBuiltin(std::string_view name, proof::Type type, const Lanes& operands);
  void AccessesOfBuiltin(const std::string& name, const clang::CallExpr& call, const std::vector<Lanes>& arguments);
  void AccessesOfCopy(const clang::CallExpr& call, const std::vector<Lanes>& arguments);
  void AccessOfImage(const clang::CallExpr& call, const std::vector<Lanes>& arguments);
  Lanes OfSampler(const clang::Expr& sampler);

  const clang::ASTContext& ast_;
  const Survey& survey_;
  FindSignature find_signature_;
  const WalkedFunction* walked_ = nullptr;

  proof::Function function_;
  bool is_opaque_ = false;
  std::map<const clang::VarDecl*, Lanes> variables_;
  std::set<const clang::VarDecl*> unchanged_structures_;  // Among a kernel's parameters.
  std::set<const clang::Expr*> modelled_;                 // Of the walk's sites.
  Lanes results_;
  Lanes in_scope_;
  Operand return_label_ = proof::kNoOperand;
  Operand break_label_ = proof::kNoOperand;
  Operand continue_label_ = proof::kNoOperand;
};

inline constexpr proof::Type kInt{32, true};
inline constexpr proof::Type kLong{64, true};
inline constexpr proof::Type kUlong{64, false};

}  // namespace clsan::rewriter
