#include "intercept/extensions.h"

#include <atomic>

#include "intercept/entries.h"
#include "intercept/extension_list.h"
#include "intercept/intercept.h"
#include "intercept/unknown_functions.h"
#include "support/text.h"

namespace clsan {
namespace {

// Each driver has its own address for a function, so each gets its own wrapper.
constexpr size_t kMostDrivers = 6;

// `Entry` is a lambda's type, called with the driver's function and the arguments.
template <class Entry, class Function>
class Wrappers;

template <class Entry, class R, class... Args>
class Wrappers<Entry, R(Args...)> {
 public:
  // Null if there are too many drivers.
  template <size_t Slot = 0>
  static void* For(void* address) {
    if constexpr (Slot == kMostDrivers) {
      return nullptr;
    } else {
      void* present = nullptr;
      if (!targets[Slot].compare_exchange_strong(present, address) && present != address) return For<Slot + 1>(address);
      return reinterpret_cast<void*>(+[](Args... args) { return Enter(Slot, args...); });
    }
  }

 private:
  [[gnu::noinline]] static R Enter(size_t slot, Args... args) {
    return Entry()(reinterpret_cast<R (*)(Args...)>(targets[slot].load()), args...);
  }

  static inline std::array<std::atomic<void*>, kMostDrivers> targets{};
};

// Zero if no device of the platform says.
cl_version CommandBufferRevision(cl_platform_id platform) {
  std::array<cl_device_id, 16> devices{};
  if (!platform ||
      Driver().clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, devices.size(), devices.data(), nullptr) != CL_SUCCESS)
    return 0;
  for (cl_device_id device : devices) {
    if (!device) break;
    for (const auto& extension :
         QueryList<cl_name_version>(Driver().clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS_WITH_VERSION)) {
      if (extension.name == std::string_view("cl_khr_command_buffer")) return extension.version;
    }
  }
  return 0;
}

// Calls `Handler` as if the command were being enqueued.
template <class Handler>
struct AsIfEnqueued {
  cl_int operator()(auto& call, cl_command_buffer_khr, cl_command_queue queue, const CommandProperties*,
                    auto... rest) const {
    return Handler()(call, queue, rest...);
  }
  cl_int operator()(auto& call, cl_command_buffer_khr, cl_command_queue queue, auto... rest) const {
    return Handler()(call, queue, rest...);
  }
};

template <class Entry, class... Operands>
void* WrapRecorder(cl_platform_id platform, void* address) {
  using Old = cl_int(cl_command_buffer_khr, cl_command_queue, Operands..., cl_uint, const cl_uint*, cl_uint*, void*);
  using New = cl_int(cl_command_buffer_khr, cl_command_queue, const CommandProperties*, Operands..., cl_uint,
                     const cl_uint*, cl_uint*, void*);
  const cl_version revision = CommandBufferRevision(platform);
  if (revision == 0) return nullptr;
  return revision < CL_MAKE_VERSION(0, 9, 5) ? Wrappers<Entry, Old>::For(address) : Wrappers<Entry, New>::For(address);
}

void* FindWrapper(cl_platform_id platform, std::string_view name, void* address) {
  // The address may be the loader's own entry, which would come through the layer a second time.
#define X(function, count, handler)                                                            \
  if (name == #function && Driver().function) {                                                \
    return reinterpret_cast<void*>(+[](CLSAN_PARAMETERS(function, count)) {                    \
      return entries::function(Driver().function CLSAN_AND(CLSAN_ARGUMENTS(function, count))); \
    });                                                                                        \
  }
  CLSAN_API_LIST(X, CLSAN_IGNORE)
#undef X

#define X(function, handler, ...)                                              \
  if (name == #function) {                                                     \
    const auto entry = [](auto next, auto... arguments) {                      \
      return CLSAN_INTERCEPT(function, handler, kNoStack, next, arguments...); \
    };                                                                         \
    return Wrappers<decltype(entry), __VA_ARGS__>::For(address);               \
  }
  CLSAN_EXTENSION_LIST(X)
#undef X

#define X(function, handler, ...)                                                                            \
  if (name == #function) {                                                                                   \
    const auto entry = [](auto next, auto... arguments) {                                                    \
      const auto handle = [](auto& call, auto... operands) { return handlers::handler(call, operands...); }; \
      return Intercept(Traits{#function}, AsIfEnqueued<decltype(handle)>(), kNoStack, next, arguments...);   \
    };                                                                                                       \
    return WrapRecorder<decltype(entry) CLSAN_AND(__VA_ARGS__)>(platform, address);                          \
  }
  CLSAN_RECORDER_LIST(X)
#undef X
  return nullptr;
}

}  // namespace

void* WrapExtension(cl_platform_id platform, const char* name, void* address) {
  const std::string_view function = name ? name : "";
  if (!address || function.starts_with("clIcd") || function.starts_with("clGetPlatform") ||
      function.starts_with("clGetICD"))
    return address;
  if (void* wrapper = FindWrapper(platform, function, address)) return wrapper;
  return WatchUnknownFunction(function, address);
}

}  // namespace clsan
