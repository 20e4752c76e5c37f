#include <algorithm>
#include "checks/kernels/fault_buffer_layout.h"
#include "support/text.h"
#include "types.h"
#include "walk/access_walk.h"

namespace clsan::rewriter {

using Kind = Builtin::Kind;

std::string AccessWalk::CallOf(const clang::CallExpr& call, const std::vector<std::string>& arguments) {
  return Cat(call.getDirectCallee()->getNameAsString(), "(", Join(arguments, ", "), ")");
}

// Clang evaluates arguments from left to right, so the regions come last.
std::string AccessWalk::RewriteOwnCall(const clang::CallExpr& call, const std::string& result_region) {
  NoteCall(*call.getDirectCallee());
  std::vector<std::string> arguments;
  const bool is_kernel = IsKernel(*call.getDirectCallee());
  std::vector<std::string> added = {is_kernel ? "__clsan->__log, __clsan->__launch" : "__clsan"};
  for (const clang::Expr* argument : call.arguments()) {
    if (HasRegion(argument->getType())) added.push_back(Cat(is_kernel ? "__clsan_pack(" : "(", Origin(*argument), ")"));
    if (taints_ && !is_kernel && !survey_.is_unit &&
        taints_->HasTaint(*call.getDirectCallee(), static_cast<unsigned>(arguments.size()))) {
      const std::string taint = TaintOf(*argument);
      added.push_back(taint.empty() ? "__CLSAN_CLEAN" : taint);
    }
    const clang::QualType type = Unconverted(*argument).getType();
    const bool may_be_local = type->isPointerType() && SpaceBehind(type) == kLocalSpace &&
                              SizeOf(ast_, type->getPointeeType()) != 0 &&
                              !argument->IgnoreParenImpCasts()->getType()->isIntegerType();
    arguments.push_back(may_be_local ? Cat("(", Text(*argument), ")", Disguise()) : Text(*argument));
  }
  if (is_kernel) added.back() += ShadowArguments(*call.getDirectCallee());
  if (!result_region.empty()) added.push_back(Cat("&", result_region));
  arguments.insert(arguments.end(), added.begin(), added.end());
  if (!MayBeTainted(call)) return CallOf(call, arguments);
  const std::string value = NewName();
  return Cat("({ ", Declare(ast_, call.getType(), value), " = ", CallOf(call, arguments), "; ", TaintVariable(&call),
             " = __clsan->__returned; ", value, "; })");
}

std::optional<std::string> AccessWalk::RewriteBuiltinCall(const clang::CallExpr& call) {
  const std::string name = call.getDirectCallee()->getNameAsString();
  const Builtin builtin = Builtin::Named(name);
  NoteCall(*call.getDirectCallee());
  // Some drivers declare these with another type than Clang does.
  if (call.getType()->isPointerType() && name.starts_with("to_"))
    return Cat("((", Declare(ast_, call.getType(), ""), ")", CallOf(call, {Text(*call.getArg(0))}), ")");
  if (builtin.kind == Kind::kImageAccess) return RewriteImageAccess(call);
  if (builtin.kind == Kind::kAsyncCopy) return RewriteAsyncCopy(call);
  if (IsUnknownAccess(call)) {
    NoteGap(Cat("calls of ", name));
    walked_->has_unseen_accesses = true;
  }
  if (builtin.kind == Kind::kUnknown || builtin.kind == Kind::kHarmless) return RewriteCollective(call);
  const bool takes_pointer =
      llvm::any_of(call.arguments(), [](const clang::Expr* one) { return one->getType()->isPointerType(); });
  return takes_pointer ? std::optional(RewritePointerBuiltin(call, builtin)) : std::nullopt;
}

std::string AccessWalk::RewritePointerBuiltin(const clang::CallExpr& call, const Builtin& builtin) {
  const bool is_vector = builtin.kind == Kind::kVectorLoad || builtin.kind == Kind::kVectorStore;
  const int mode = builtin.kind == Kind::kAtomic       ? builtin.mode
                   : builtin.kind == Kind::kVectorLoad ? __clsan_reads
                                                       : __clsan_writes;
  std::string setup;
  std::vector<std::string> arguments;
  std::vector<std::string> conditions;
  const std::string value = NewName();
  std::string before;
  std::string after;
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
    const Site site = AddSite(call, {.size = element * builtin.lanes,
                                     .alignment = element * (builtin.is_aligned ? builtin.stride : 1),
                                     .mode = mode});
    const MemoryAccess access = Describe(site, pointer.getType(), names, offset);
    conditions.push_back(Allows(site, access));
    if (is_vector) setup += Use(*call.getArg(static_cast<unsigned>(arguments.size()) - 1));
    const auto notes = WatchBuiltin(call, builtin, site, access, static_cast<unsigned>(arguments.size()),
                                    builtin.kind == Kind::kVectorStore ? arguments[0] : value);
    before += notes.first;
    after += notes.second;
    arguments.push_back(names.first);
  }
  if (MayBeTainted(call) && builtin.kind != Kind::kSecondResult)
    setup += Cat(TaintVariable(&call), " = __CLSAN_CLEAN; ");
  const std::string test = Cat("if (", UnlessGhost(), Join(conditions, " && "), ") { ", before);
  if (call.getType()->isVoidType()) return Cat("({ ", setup, test, CallOf(call, arguments), "; ", after, "} })");

  std::string text = Cat("({ ", setup, DeclareZero(ast_, call.getType(), value), test, value, " = ",
                         CallOf(call, arguments), "; ", after, "} ");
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
std::string AccessWalk::RewriteAsyncCopy(const clang::CallExpr& call) {
  std::string setup;
  const clang::Expr* ends[] = {&Unconverted(*call.getArg(0)), &Unconverted(*call.getArg(1))};
  const std::pair<std::string, std::string> names[] = {HoistPointer(*ends[0], setup), HoistPointer(*ends[1], setup)};
  const std::string count = Hoist(*call.getArg(2), setup);
  const std::string stride = call.getNumArgs() == 5 ? Hoist(*call.getArg(3), setup) : "";
  std::string room = count;
  const std::string allowed = NewName();
  WatchedCopy copy{.to = {}, .from = {}, .count = allowed, .to_stride = {}, .from_stride = {}};
  for (const size_t end : {0, 1}) {
    const int64_t element = SizeOf(ast_, call.getArg(0)->getType()->getPointeeType());
    const Site site =
        AddSite(call, {.size = element, .alignment = element, .mode = end == 0 ? __clsan_writes : __clsan_reads});
    const MemoryAccess first = Describe(site, ends[end]->getType(), names[end], "0");
    const std::string own_stride = first.space == kGlobalSpace && !stride.empty() ? stride : "1";
    (end == 0 ? copy.to_stride : copy.from_stride) = own_stride;
    (end == 0 ? copy.to : copy.from) = Watch(site, first, ends[end]->getType()->getPointeeType().getAddressSpace(),
                                             end == 0 ? Deed::kCopyTo : Deed::kCopyFrom, {}, element);
    for (const Emitter* emitter : Emitters(detectors_)) {
      const std::string fits = emitter->Room(first, count, own_stride);
      if (!fits.empty())
        room = Cat("__clsan_least(", room, ", ", SwitchOf(site), " & ", emitter->Bit(), " ? ", fits, " : ", count, ")");
    }
  }
  const auto offset = [&](size_t end) {
    return Cat("(size_t)", names[end].first, " - ", names[end].second, ".__start");
  };
  setup += Compare(call, {offset(0), offset(1), count, stride.empty() ? "1" : stride});
  setup += Arrive(call);
  setup += Cat("size_t ", allowed, " = ", has_ghosts_ ? "__clsan->__is_stopped ? 0 : " : "", room, "; ",
               AskDetectors([&](const Emitter& emitter) { return emitter.Copying(copy); }));
  std::vector<std::string> arguments = {names[0].first, names[1].first, allowed};
  if (!stride.empty()) arguments.push_back(stride);
  arguments.push_back(Text(*call.getArg(call.getNumArgs() - 1)));
  return Cat("({ ", setup, CallOf(call, arguments), "; })");
}

}  // namespace clsan::rewriter
