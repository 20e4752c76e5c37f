#include "builtins.h"

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Regex.h>
#include <map>
#include <set>
#include "checks/kernels/fault_buffer_layout.h"

namespace clsan::rewriter {

Builtin Builtin::Named(std::string_view name) {
  static const llvm::Regex vector("^v(load|store)(a?)(_half)?([0-9]*)(_rt[ezpn])?$");
  if (llvm::SmallVector<llvm::StringRef> parts; vector.match(name, &parts)) {
    const int lanes = parts[4].empty() ? 1 : std::stoi(parts[4].str());
    return {.kind = parts[1] == "load" ? Kind::kVectorLoad : Kind::kVectorStore,
            .lanes = lanes,
            .stride = lanes == 3 && parts[2] == "a" ? 4 : lanes,
            .is_aligned = parts[2] == "a"};
  }
  if (name.starts_with("atomic_load")) return {Kind::kAtomic, __clsan_reads};
  if (name.starts_with("atomic_store") || name.starts_with("atomic_flag_clear") || name == "atomic_init")
    return {Kind::kAtomic, __clsan_writes};
  if (name == "atomic_work_item_fence") return {Kind::kHarmless};
  if (name.starts_with("atomic_") || name.starts_with("atom_")) return {Kind::kAtomic, __clsan_reads | __clsan_writes};
  if (name.starts_with("write_image") || name.starts_with("read_image")) return {Kind::kImageAccess};
  if (name.starts_with("get_image_")) return {Kind::kHarmless};
  if (name == "async_work_group_copy" || name == "async_work_group_strided_copy") return {Kind::kAsyncCopy};

  using Names = std::set<std::string_view>;
  static const Names second_result = {"fract", "frexp", "lgamma_r", "modf", "remquo", "sincos"};
  static const Names harmless = {"get_fence", "prefetch",   "printf",           "to_global",
                                 "to_local",  "to_private", "wait_group_events"};
  return {second_result.contains(name) ? Kind::kSecondResult
          : harmless.contains(name)    ? Kind::kHarmless
                                       : Kind::kUnknown};
}

bool IsCollective(std::string_view name) {
  return name == "barrier" || name == "wait_group_events" || name.find("work_group_") != std::string_view::npos ||
         name.starts_with("sub_group_") || name.starts_with("intel_sub_group_");
}

bool NeedsWholeGroup(std::string_view name) {
  return name == "barrier" || name.starts_with("work_group_") || NeedsSameArguments(name);
}

bool NeedsSameArguments(std::string_view name) {
  return name == "wait_group_events" || Builtin::Named(name).kind == Builtin::Kind::kAsyncCopy;
}

bool DiffersAmongWorkItems(std::string_view name, const clang::CallExpr& call) {
  if (const auto query = WorkItemQueryNamed(name))
    return query == proof::WorkItemQuery::kGlobalId || query == proof::WorkItemQuery::kLocalId;
  if (name.starts_with("get_image_")) return false;
  return call.getNumArgs() == 0 || IsCollective(name) || llvm::any_of(call.arguments(), [](const clang::Expr* one) {
           return one->getType()->isPointerType() || one->getType()->isOpenCLSpecificType();
         });
}

bool IsUnknownAccess(const clang::CallExpr& call) {
  return Builtin::Named(call.getDirectCallee()->getNameAsString()).kind == Builtin::Kind::kUnknown &&
         llvm::any_of(call.arguments(), [](const clang::Expr* one) {
           return one->getType()->isPointerType() || one->getType()->isImageType();
         });
}

std::optional<proof::WorkItemQuery> WorkItemQueryNamed(std::string_view name) {
  using enum proof::WorkItemQuery;
  static const std::map<std::string_view, proof::WorkItemQuery> queries = {
      {"get_global_id", kGlobalId},
      {"get_global_size", kGlobalSize},
      {"get_global_offset", kGlobalOffset},
      {"get_work_dim", kDimensions},
      {"get_local_id", kLocalId},
      {"get_local_size", kLocalSize},
      {"get_enqueued_local_size", kEnqueuedLocalSize},
      {"get_group_id", kGroupId},
      {"get_num_groups", kGroupCount}};
  const auto found = queries.find(name);
  return found == queries.end() ? std::nullopt : std::optional(found->second);
}

bool DependsOnGroups(std::string_view name) {
  return IsCollective(name) || DependsOnSubGroups(name) || name == "get_local_linear_id" ||
         WorkItemQueryNamed(name) >= proof::WorkItemQuery::kLocalId;
}

bool DependsOnSubGroups(std::string_view name) { return name.find("sub_group") != std::string_view::npos; }

}  // namespace clsan::rewriter
