#include "driver/profile.h"

#include <algorithm>
#include <map>

#include "driver/driver.h"
#include "driver/families.h"
#include "driver/probe.h"
#include "options/settings.h"
#include "support/immortal.h"
#include "support/own_stack.h"
#include "support/text.h"

namespace clsan {
namespace {

struct KnownProfiles : std::map<cl_device_id, DriverProfile> {};

template <class Entry>
void Choose(Entry& entry, std::string_view word, std::string_view words) {
  const std::vector<std::string_view> choices = Split(words, "|");
  const auto chosen = std::find(choices.begin(), choices.end(), word);
  if (chosen != choices.end()) entry = static_cast<Entry>(chosen - choices.begin());
}

// A sub-device's address may be used again, but a root device's never is.
cl_device_id RootOf(cl_device_id device) {
  if (!DeviceIsAtLeast(device, 1, 2)) return device;
  while (auto* parent = Query<cl_device_id>(Driver().clGetDeviceInfo, device, CL_DEVICE_PARENT_DEVICE)) device = parent;
  return device;
}

}  // namespace

void DriverProfile::Override(const Options& options) {
#define X(type, key, careful, words, help) Choose(key, options.driver_##key, words);
  CLSAN_PROFILE_LIST(X)
#undef X
}

void DriverProfile::Merge(const DriverProfile& other) {
#define X(type, key, careful, ...) \
  if (key != other.key) (key) = careful;
  CLSAN_PROFILE_LIST(X)
#undef X
}

std::vector<std::string> DriverProfile::Describe() const {
  return {
#define X(type, key, careful, words, help) Cat("driver_" #key "=", Split(words, "|")[static_cast<size_t>(key)]),
      CLSAN_PROFILE_LIST(X)
#undef X
  };
}

DriverProfile ProfileOf(cl_device_id device) {
  cl_device_id root = RootOf(device);
  auto& known = Immortal<KnownProfiles>();
  if (const Lock lock; known.contains(root)) return known[root];

  DriverProfile profile = LookUpFamily(IdentifyDevice(root));
  profile.Override(CurrentSettings());
  const bool wants_probe = profile.overruns == Overruns::kProbe || profile.images_over_sub_buffers == Images::kProbe;
  const bool may_wait = !CallbackScope::Active();
  if (wants_probe && may_wait && profile.padding && CurrentSettings().check != "off")
    OnOwnStack([&] { Probe(root, profile); });
  if (profile.overruns == Overruns::kProbe) profile.overruns = Overruns::kUnknown;
  if (profile.images_over_sub_buffers == Images::kProbe) profile.images_over_sub_buffers = Images::kFail;
  const Lock lock;
  return may_wait ? known[root] = profile : profile;
}

}  // namespace clsan
