#include "intercept/loader.h"

#include <dlfcn.h>
#include <link.h>

#include <atomic>
#include <memory>
#include <utility>

#include "intercept/api_list.h"
#include "support/text.h"

namespace clsan {
namespace {

constinit std::atomic<Loader*> located = nullptr;
constinit std::atomic<const Loader*> started = nullptr;
constinit std::array<std::atomic<const void*>, 4> layer_hosts{};
constinit thread_local void* starting_layer = nullptr;

Dl_info LibraryAt(const void* address) {
  Dl_info library{};
  dladdr(address, &library);
  return library;
}

void* Pin(const char* path) { return dlopen(path, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE); }

bool IsLoaderPath(std::string_view path) { return BaseName(path).starts_with("libOpenCL"); }

// RTLD_NEXT does not see a loader that was opened locally, as Python opens its modules. Wheels also rename it.
void* LocalLoader() {
  std::string path;
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t, void* data) {
        if (!IsLoaderPath(info->dlpi_name)) return 0;
        *static_cast<std::string*>(data) = info->dlpi_name;
        return 1;
      },
      &path);
  return path.empty() ? nullptr : Pin(path.c_str());
}

std::unique_ptr<Loader> LoaderIn(void* scope) {
  if (!scope) return nullptr;
  auto loader = std::make_unique<Loader>();
#define X(function, ...) \
  loader->exports.function = reinterpret_cast<decltype(&::function)>(RealDlsym(scope, #function));
  CLSAN_API_LIST(X, CLSAN_IGNORE)
#undef X
  dlerror();  // A loader lacks some of them, and the program must not find our error.
  if (!loader->exports.clGetPlatformIDs) return nullptr;
  const Dl_info library = LibraryAt(reinterpret_cast<void*>(loader->exports.clGetPlatformIDs));
  Pin(library.dli_fname);
  loader->base = library.dli_fbase;
  loader->global = scope == RTLD_NEXT;
  return loader;
}

Loader* FindOrLocate() {
  Loader* known = located.load(std::memory_order_acquire);
  if (known) return known;
  // Going through RTLD_NEXT keeps another preloaded OpenCL tool in the chain.
  std::unique_ptr<Loader> loader = LoaderIn(RealDlsym(RTLD_NEXT, "clGetPlatformIDs") ? RTLD_NEXT : LocalLoader());
  return loader && located.compare_exchange_strong(known, loader.get()) ? loader.release() : known;
}

const Loader* Start() {
  Loader* loader = FindOrLocate();
  // The call was meant for a plugin's own wrapper, which would have loaded it.
  if (!loader && dlopen("libOpenCL.so.1", RTLD_LAZY | RTLD_LOCAL)) loader = FindOrLocate();
  if (!loader) return nullptr;
  // Loaders start their layers inside the first call.
  cl_uint platforms = 0;
  loader->exports.clGetPlatformIDs(0, nullptr, &platforms);
  if (loader != located) return Start();  // It was a wrapper.
  for (const auto& host : layer_hosts) {
    if (host && (loader->global || host == loader->base)) loader->runs_our_layer = true;
  }
  BindDriver(loader->exports);
  return started = loader;
}

}  // namespace

const Loader* FindLoader() { return FindOrLocate(); }

const Loader* StartLoader() {
  const Loader* loader = started.load(std::memory_order_acquire);
  return loader ? loader : Start();
}

bool NoteLookUp(const void* caller, const void* address) {
  Loader* first = FindOrLocate();
  if (!first || IsInLoader(first->base) || !InSameLibrary(caller, first->base)) return true;
  if (started) return false;
  std::unique_ptr<Loader> loader = LoaderIn(Pin(LibraryAt(address).dli_fname));
  if (!loader) return false;
#define X(function, ...)                                                            \
  if (InSameLibrary(reinterpret_cast<void*>(first->exports.function), first->base)) \
    loader->wrapper.function = first->exports.function;
  CLSAN_API_LIST(X, CLSAN_IGNORE)
#undef X
  if (located.compare_exchange_strong(first, loader.get())) std::ignore = loader.release();
  return true;
}

bool IsInLoader(const void* address) {
  const Dl_info library = LibraryAt(address);
  return library.dli_fname && IsLoaderPath(library.dli_fname);
}

bool InSameLibrary(const void* a, const void* b) { return LibraryAt(a).dli_fbase == LibraryAt(b).dli_fbase; }

void NoteLayerStarted(const void* address) {
  const Dl_info library = LibraryAt(address);
  if (library.dli_fname) Pin(library.dli_fname);
  for (auto& host : layer_hosts) {
    const void* none = nullptr;
    if (host.compare_exchange_strong(none, library.dli_fbase)) return;
  }
}

void NoteLayerLookUp(void* library) { starting_layer = library; }

// The return address would not tell, since such a call is usually a tail call.
void* DisplacedLayerFunction(const char* name) {
  void* library = std::exchange(starting_layer, nullptr);
  void* function = library ? RealDlsym(library, name) : nullptr;
  return function && !InSameLibrary(function, &located) ? function : nullptr;
}

}  // namespace clsan
