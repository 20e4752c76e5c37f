#include "builtins.h"

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Regex.h>
#include <set>
#include "checks/kernels/fault_buffer_layout.h"

namespace clsan::rewriter {

Builtin Builtin::Named(std::string_view name) {
  static const llvm::Regex vector("^v(load|store)(a?)(_half)?([0-9]*)(_rt[ezpn])?$");
  if (llvm::SmallVector<llvm::StringRef> parts; vector.match(name, &parts)) {
    const int lanes = parts[4].empty() ? 1 : std::stoi(parts[4].str());
    return {.kind = parts[1] == "load" ? Kind::kVectorLoad : Kind::kVectorStore,
            .lanes = lanes,
            .stride = lanes == 3 && parts[2] == "a" ? 4 : lanes};
  }
  if (name.starts_with("atomic_load")) return {Kind::kAtomic, __clsan_reads};
  if (name.starts_with("atomic_store") || name.starts_with("atomic_flag_clear") || name == "atomic_init")
    return {Kind::kAtomic, __clsan_writes};
  if (name == "atomic_work_item_fence") return {Kind::kHarmless};
  if (name.starts_with("atomic_") || name.starts_with("atom_")) return {Kind::kAtomic, __clsan_reads | __clsan_writes};
  if (name.starts_with("write_image")) return {Kind::kImageWrite};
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

bool DependsOnSubGroups(std::string_view name) { return name.find("sub_group") != std::string_view::npos; }

}  // namespace clsan::rewriter
