#include "checks/kernels/noted_build.h"

#include "checks/kernels/includes.h"
#include "checks/kernels/rewriter_process.h"
#include "checks/kernels/rewriting.h"
#include "support/clock.h"
#include "support/files.h"
#include "support/own_stack.h"

namespace clsan::kernels {

std::shared_ptr<NotedBuild> NotedBuild::Of(const Program& program, const Build& build,
                                           std::vector<std::shared_ptr<NotedBuild>> inputs) {
  std::erase(inputs, nullptr);
  if (!program.source && inputs.empty()) return nullptr;
  auto noted = std::make_shared<NotedBuild>();
  noted->source_ = program.source;
  for (const auto& [name, header] : build.headers) {
    if (header && header->source) noted->headers_.emplace(name, header->source);
  }
  noted->inputs_ = std::move(inputs);
  noted->options_ = build.options ? build.options : "";
  noted->working_folder_ = WorkingFolder();
  noted->built_ms_ = WallClockMs();
  noted->is_unit_ = build.is_unit;
  return noted;
}

// Empty unless the headers are as they were.
std::optional<RewriteRequest> NotedBuild::Request(cl_device_id device) const {
  std::string refusal;
  RewriteRequest request = RequestFor(device, source_->Text(), options_, is_unit_, refusal);
  for (const auto& [name, header] : headers_) request.headers.emplace(name, header->Text());
  const auto has_changed = [&](const auto& file) { return ModifiedMs(file.first) > built_ms_; };
  if (!refusal.empty() || !KeepIncludes(request, working_folder_) ||
      std::any_of(request.files.begin(), request.files.end(), has_changed))
    return std::nullopt;
  return request;
}

std::shared_ptr<const Rewritten> NotedBuild::Rewrite(Context& context, bool driver_is_idle) {
  std::shared_ptr<Borrow> borrow;
  bool needs_driver = false;
  {
    Lock lock;
    needs_driver = needs_driver_;
    if (rewritten_ || (needs_driver && !driver_is_idle) || context.Dead()) return rewritten_;
    if (context.Owned()) borrow = BorrowObject(lock, context);
  }
  const auto devices = QueryList<cl_device_id>(Driver().clGetContextInfo, context.Get(), CL_CONTEXT_DEVICES);
  const std::optional<RewriteRequest> request = devices.empty() ? std::nullopt : Request(devices[0]);
  std::optional<Rewritten> made;
  if (request && !needs_driver) made = RewriteForAnyDriver(*request);
  const auto are_unlike = [](cl_device_id a, cl_device_id b) {
    return QueryText(Driver().clGetDeviceInfo, a, CL_DEVICE_NAME) !=
           QueryText(Driver().clGetDeviceInfo, b, CL_DEVICE_NAME);
  };
  // Each kind of device has macros of its own.
  if (request && !made && std::adjacent_find(devices.begin(), devices.end(), are_unlike) == devices.end() &&
      MissingRewriter().empty()) {
    if (const Lock lock; needs_driver_ = true, !driver_is_idle) return nullptr;
    made = kernels::Rewrite(context, devices[0], *request);
  }
  if (made) made->source = {};
  const Lock lock;
  if (!rewritten_) rewritten_ = std::make_shared<const Rewritten>(std::move(made).value_or(Rewritten()));
  return rewritten_;
}

NotedBuild::Lookup NotedBuild::Find(const KernelInfo& kernel, Context& context, bool driver_is_idle) {
  Lookup found;
  for (const std::shared_ptr<NotedBuild>& input : inputs_) {
    Lookup part = input->Find(kernel, context, driver_is_idle);
    if (part.unit) return part;
    found.needs_idle_driver = found.needs_idle_driver || part.needs_idle_driver;
  }
  if (!source_) return found;
  OnOwnStack([&] { found.unit = Rewrite(context, driver_is_idle); });
  if (!found.unit) return {.needs_idle_driver = true};
  const auto description = found.unit->kernels.find(kernel.name);
  const bool has_it =
      description != found.unit->kernels.end() && description->second.argument_count == kernel.argument_count;
  return has_it ? found : Lookup();
}

}  // namespace clsan::kernels
