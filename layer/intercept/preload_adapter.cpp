// The OpenCL functions that a preloaded libclsan.so puts in front of the loader's, for programs that link to it and for
// those that look it up with dlsym.

#include <elf.h>

#include "intercept/entries.h"
#include "intercept/heap_adapter.h"
#include "intercept/invocation.h"
#include "intercept/loader.h"
#include "options/settings.h"
#include "processor/processor.h"
#include "recorder/standard_error.h"
#include "recorder/unchecked.h"
#include "support/text.h"

namespace clsan {
namespace {

template <auto Slot, auto Entry, class... Args>
auto Preloaded(Args... args) {
  const Loader* loader = StartLoader();
  const auto next = loader ? loader->exports.*Slot : nullptr;
  if (!next)
    return Invocation<std::remove_pointer_t<decltype(next)>>("", kNoStack, next, args...).Fail(CL_INVALID_OPERATION);
  return loader->runs_our_layer ? next(args...) : Entry(next, args...);
}

// Where an exported function goes, once that is known. It never changes.
template <auto Slot, class Function>
constinit std::atomic<Function> route = nullptr;

template <auto Slot, auto Entry, class... Args>
[[gnu::noinline]] auto Route(Args... args) {
  const Loader* loader = StartLoader();
  if (loader && loader->wrapper.*Slot) return (loader->wrapper.*Slot)(args...);
  if (loader && loader->exports.*Slot) {
    using Function = std::remove_cvref_t<decltype(loader->exports.*Slot)>;
    static constinit Function next = nullptr;
    __atomic_store_n(&next, loader->exports.*Slot, __ATOMIC_RELAXED);
    const Function checked = [](Args... given) { return Entry(__atomic_load_n(&next, __ATOMIC_RELAXED), given...); };
    route<Slot, Function>.store(loader->runs_our_layer ? loader->exports.*Slot : checked, std::memory_order_release);
  }
  return Preloaded<Slot, Entry>(args...);
}

template <auto Slot, auto Entry, class... Args>
auto Linked(Args... args) {
  const auto known =
      route<Slot, std::remove_cvref_t<decltype(cl_icd_dispatch().*Slot)>>.load(std::memory_order_acquire);
  return (known ? known : Route<Slot, Entry, Args...>)(args...);
}

struct Export {
  void* ours;
  bool loader_has_it;
};

// Empty unless `name` is in the API list.
std::optional<Export> FindExport(std::string_view name, const Loader* loader) {
#define X(function, count, handler)                                                                      \
  if (name == #function) {                                                                               \
    const auto ours = [](CLSAN_PARAMETERS(function, count)) {                                            \
      return Preloaded<&cl_icd_dispatch::function, entries::function>(CLSAN_ARGUMENTS(function, count)); \
    };                                                                                                   \
    return Export{reinterpret_cast<void*>(+ours), loader && loader->exports.function};                   \
  }
  CLSAN_API_LIST(X, CLSAN_IGNORE)
#undef X
  return std::nullopt;
}

// Our function takes the variable's place, so the library is about to store into code.
void WarnOfVariableNamed(const char* name, const void* caller) {
  Dl_info library{};
  void* handle = dladdr(caller, &library) ? dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  if (!handle) return;
  void* symbol = nullptr;
  if (dladdr1(RealDlsym(handle, name), &library, &symbol, RTLD_DL_SYMENT) && symbol &&
      ELF64_ST_TYPE(static_cast<const Elf64_Sym*>(symbol)->st_info) == STT_OBJECT)
    Warn(Cat(library.dli_fname, " has a variable called ", name,
             ", and may crash when clsan is preloaded; use --attach layer"));
  dlclose(handle);
}

void* LookUpOpenCl(void* library, const char* name) {
  const void* caller = __builtin_return_address(0);
  void* address = RealDlsym(library, name);
  if (!address) return nullptr;
  // The loader looks up the same names in the drivers, and must get theirs.
  const bool is_ours = InSameLibrary(address, reinterpret_cast<void*>(LookUpOpenCl));
  if (!is_ours && !IsInLoader(address)) return address;
  if (!is_ours && name == std::string_view("clGetPlatformIDs")) WarnOfVariableNamed(name, caller);
  const bool needs_checks = is_ours || NoteLookUp(caller, address);
  const Loader* loader = FindLoader();
  const Export found = *FindExport(name, loader);
  // A probe for a function must fail as it would have, with an error for dlerror.
  if (is_ours) return found.loader_has_it ? address : RealDlsym(RTLD_NEXT, name);
  dlerror();
  if (!needs_checks) return address;
  if (found.loader_has_it && (InSameLibrary(address, loader->base) || !IsInLoader(loader->base))) return found.ours;
  NoteSkip(Skip::kSecondLoader);
  return address;
}

// What dlsym should jump to.
extern "C" [[gnu::used]] DlsymFunction ClsanRouteDlsym(void* library, const char* name) {
  FindHeapFunctions();
  if (library == RTLD_NEXT || name[0] != 'c' || name[1] != 'l') return NextDlsym();
  if (std::string_view(name).starts_with("clInitLayer")) NoteLayerLookUp(library);
  return FindExport(name, nullptr) ? LookUpOpenCl : NextDlsym();
}

}  // namespace
}  // namespace clsan

#define X(function, count, handler)                                                                               \
  extern "C" [[gnu::visibility("default")]] CLSAN_RESULT(function) function(CLSAN_PARAMETERS(function, count)) {  \
    return clsan::Linked<&cl_icd_dispatch::function, clsan::entries::function>(CLSAN_ARGUMENTS(function, count)); \
  }
CLSAN_API_LIST(X, CLSAN_IGNORE)  // NOLINT(readability-inconsistent-declaration-parameter-name)
#undef X

// dlsym finds its caller by the return address, so other names must be passed on with a true tail jump.
asm(CLSAN_ASSEMBLY_FUNCTION("dlsym", CLSAN_ROUTE_DLSYM));
