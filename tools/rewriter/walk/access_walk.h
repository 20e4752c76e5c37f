#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>
#include "builtins.h"
#include "checks/kernels/protocol.h"
#include "counted_loop.h"
#include "emitters/emitter.h"
#include "place.h"
#include "preprocess.h"
#include "source_text.h"
#include "survey.h"
#include "walk/sites.h"

namespace clsan::rewriter {

// The one walk over a source's accesses. It rewrites each so that the emitters can check it.
//
// An access becomes a statement expression that evaluates each operand once, asks the emitters, and skips the access if
// one says no. Beside each pointer variable and parameter goes its region. The methods are spread over this folder.
class AccessWalk {
 public:
  // Fills in all of `result` but its source. Its first_id must be set.
  AccessWalk(const clang::ASTContext& ast, const Survey& survey, const Preprocessed& input, bool is_cpu,
             Rewritten& result)
      : ast_(ast), survey_(survey), input_(input), is_cpu_(is_cpu), result_(result), source_(ast) {}

  // Throws Refusal.
  std::string RewriteAll();
  const WalkedFunctions& Functions() const { return functions_; }

 private:
  // An access whose operands have been put into temporaries.
  struct Guarded {
    std::string setup;
    std::string condition;
    std::string lvalue;
  };

  // The checks that are taken out of the loop in hand.
  struct Hoisting {
    const CountedLoop& loop;
    std::string name;  // Of the constant that tells its two copies apart.
    std::vector<std::string> switches{};
    std::vector<std::string> tests{};
  };

  // Functions, and the walk through their bodies.
  void ExtendSignature(const clang::FunctionDecl& function);
  std::string KernelPrologue(const clang::FunctionDecl& kernel);
  Edit RewriteBody(const clang::FunctionDecl& function);
  std::string Text(const clang::Stmt& statement);
  void Collect(const clang::Stmt* statement, std::vector<Edit>& edits);
  void CollectDeclarations(const clang::DeclStmt& declarations, std::vector<Edit>& edits);
  std::optional<std::string> Replacement(const clang::Stmt& statement);
  void NoteCall(const clang::FunctionDecl& callee);
  void NoteGap(std::string what);
  std::string NewName();
  // Appends a declaration of a temporary that holds the value, and returns its name.
  std::string Hoist(const clang::Expr& value, std::string& setup);

  // An expression for the region of a pointer, which holds once the pointer has been evaluated. Call it before Text.
  std::string Origin(const clang::Expr& pointer);
  std::string OriginOfCast(const clang::CastExpr& cast);
  std::string OriginOfLvalue(const clang::Expr& lvalue, clang::QualType pointer_type);
  std::string UnknownOrigin(clang::QualType pointer_type);
  std::string RegionOf(const clang::VarDecl& variable, bool at_its_address);
  // The variable that holds the region of a traceable one.
  std::string Shadow(const clang::VarDecl& variable);
  std::string NewRegionVariable();
  // The pointer, which also leaves its region in `destination`.
  std::string Capture(const clang::Expr& pointer, const std::string& destination);
  // Hoists a pointer and its region. Returns their names.
  std::pair<std::string, std::string> HoistPointer(const clang::Expr& pointer, std::string& setup);

  // Loads and stores. Each gives nothing where no check is needed.
  std::optional<Place> PlaceToCheck(const clang::Expr& lvalue);
  Guarded Guard(const clang::Expr& lvalue, const Place& place, int mode);
  std::optional<std::string> RewriteLoad(const clang::Expr& lvalue);
  std::optional<std::string> RewriteStore(const clang::BinaryOperator& assignment);
  std::optional<std::string> RewriteIncrement(const clang::UnaryOperator& increment);
  std::string HoistFactors(const clang::Expr& operand, std::string& setup);
  std::string Update(const clang::Expr& lvalue, const Place& place, const std::string& setup, const std::string& before,
                     const std::string& after);
  static std::string OffsetOf(const Place& place, const std::function<std::string(const clang::Expr&)>& index);

  // Sites, and the emitters.
  const Site& AddSite(const clang::Expr& access, Site site);
  std::string IdOf(const Site& site) const;
  // The constant that says which checks are made there.
  static std::string SwitchOf(const Site& site);
  // Through a pointer that HoistPointer has named.
  MemoryAccess Describe(const Site& site, clang::QualType pointer_type,
                        const std::pair<std::string, std::string>& pointer, std::string offset) const;
  // That all conditions hold, of the checks that are on.
  static std::string AskEmitters(const Site& site, const std::function<std::string(const Emitter&)>& ask);
  static std::string Allows(const Site& site, const MemoryAccess& access);

  // Hoisting. The first takes the place of Collect, if it returns true. The second gives what to put before a
  // condition.
  bool CollectCountedLoop(const clang::ForStmt& loop, std::vector<Edit>& edits);
  std::string HoistCheck(const Place& place, const Site& site, MemoryAccess access);

  // Joins behind barriers.
  // Takes the place of Collect for a branch of an `if`, or for a function's body.
  void CollectWithJoin(const clang::Stmt& branch, std::vector<Edit>& edits);
  std::string RewriteReturn(const clang::ReturnStmt& exit);

  // Calls.
  std::string RewriteOwnCall(const clang::CallExpr& call, const std::string& result_region);
  std::optional<std::string> RewriteBuiltinCall(const clang::CallExpr& call);
  std::string RewritePointerBuiltin(const clang::CallExpr& call, const Builtin& builtin);
  std::string RewriteAsyncCopy(const clang::CallExpr& call);
  std::optional<std::string> RewriteImageAccess(const clang::CallExpr& call);
  std::string SamplerMode(const clang::Expr& sampler);
  static std::string CallOf(const clang::CallExpr& call, const std::vector<std::string>& arguments);

  const clang::ASTContext& ast_;
  const Survey& survey_;
  const Preprocessed& input_;
  bool is_cpu_;
  Rewritten& result_;
  SourceText source_;
  uint32_t names_ = 0;
  std::map<const clang::VarDecl*, uint32_t> variable_ids_;
  std::map<const clang::Stmt*, std::string> rewritten_by_origin_;
  WalkedFunctions functions_;

  // Of the function in hand.
  const clang::FunctionDecl* function_ = nullptr;
  WalkedFunction* walked_ = nullptr;
  Hoisting* hoisting_ = nullptr;
  std::map<const clang::VarDecl*, std::string> shadows_;
  std::string declarations_;
  uint32_t local_variables_ = 0;
  bool keeps_joins_ = false;
};

}  // namespace clsan::rewriter
