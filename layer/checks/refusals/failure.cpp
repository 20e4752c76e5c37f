#include "checks/refusals/failure.h"

#include "core/flights.h"
#include "driver/error_names.h"
#include "options/settings.h"
#include "support/text.h"

namespace clsan::refusals {

// A GPU that has faulted fails every later command too, so the event in hand need not be the culprit's.
Finding DescribeFailure(Lock& lock, Call* call, const Context& context, const Event* event, cl_int error) {
  constexpr size_t kMostShown = 4;
  Finding finding{.kind = Kind::kInvalidCall, .object = event ? "event" : "queue"};
  const std::string command = !event          ? "a command"
                              : event->kernel ? Cat("kernel ", Quoted(event->kernel->name))
                                              : event->made_by;
  finding.message =
      Cat(command, " failed on the device: ", event ? "its event has the status " : Cat(call->Name(), " returned "),
          ErrorName(error));
  if (event) finding.sites.push_back({event->kernel ? "launched" : "enqueued", event->created});
  if (call) (event ? finding.history : finding.sites).push_back({"noticed", call->Site()});

  const std::vector<flights::Flight> flights = flights::Unwaited(lock, &context).flights;
  for (const flights::Flight& flight : std::span(flights).first(std::min(flights.size(), kMostShown))) {
    const LaunchRecord& launch = *flight.launch;
    AppendUnique(finding.kernels, launch.kernel->name);
    finding.details.push_back(
        Cat("in flight: kernel ", Quoted(launch.kernel->name), ", ", launch.shapes.back().range.Describe()));
    for (const std::string& argument : launch.DescribeArguments()) finding.details.push_back("  " + argument);
    if (!event || event->created != launch.site)
      finding.history.push_back({"launched", launch.site, flight.count, Cat("kernel ", Quoted(launch.kernel->name))});
  }
  if (flights.size() > kMostShown)
    finding.details.push_back(Cat("and the launches of ", flights.size() - kMostShown, " more sites"));
  if (!flights.empty() && !CurrentSettings().ChecksKernels())
    finding.hint = "a GPU gives this for a kernel's stray access; run again with --kernel-checks";
  return finding;
}

}  // namespace clsan::refusals
