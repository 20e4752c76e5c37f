#include "checks/kernels/instrumented_launch.h"

#include <algorithm>

#include "checks/kernels/coverage.h"
#include "checks/kernels/fault_buffer_layout.h"
#include "core/ledger/allocations.h"
#include "options/settings.h"
#include "recorder/unchecked.h"
#include "support/text.h"

namespace clsan::kernels {

namespace {

// Each adds to the cost of a look-up.
constexpr size_t kMostAllocations = 64;
constexpr cl_ulong kIsDistance = cl_ulong{1} << __clsan_is_distance_bit;

constexpr Region kUnlimited = {cl_ulong{1} << 62, cl_ulong{1} << 63, cl_ulong{1} << 63,
                               __clsan_unlimited_region | kIsDistance};

bool Apply(const KernelSettings& settings, cl_kernel copy) {
  return std::all_of(settings.arguments.begin(), settings.arguments.end(),
                     [&](const auto& argument) { return argument.set && argument.set(copy) == CL_SUCCESS; }) &&
         std::all_of(settings.exec_info.begin(), settings.exec_info.end(),
                     [&](const auto& entry) { return entry.second(copy) == CL_SUCCESS; });
}

bool SetArgument(cl_kernel copy, size_t index, const auto& value) {
  return Driver().clSetKernelArg(copy, static_cast<cl_uint>(index), sizeof value, &value) == CL_SUCCESS;
}

const std::vector<BoundedParameter>* FindParameters(const InstrumentedProgram& copy, const std::string& kernel) {
  for (const std::shared_ptr<const Rewritten>& unit : copy.units) {
    if (const auto found = unit->kernels.find(kernel); found != unit->kernels.end()) return &found->second;
  }
  return nullptr;
}

Region RegionOf(const Memory& memory, cl_ulong start, cl_ulong id) {
  const cl_mem_flags flags = CurrentSettings().kernel_access_flags ? memory.flags : 0;
  return {start, flags & CL_MEM_WRITE_ONLY ? 0 : memory.size, flags & CL_MEM_READ_ONLY ? 0 : memory.size, id};
}

Region RegionOfArgument(const Kernel& kernel, const KernelSettings::Argument& argument,
                        const BoundedParameter& parameter, LaunchFacts& facts, SkipSet& skips) {
  const uint32_t id = __clsan_first_argument + parameter.index;
  if (parameter.is_local) {
    facts.targets.push_back({id, parameter.name, nullptr, argument.size});
    return {0, argument.size, argument.size, id | kIsDistance | cl_ulong{1} << __clsan_is_local_bit};
  }
  if (Memory* memory = As<Memory>(kernel.arguments[parameter.index].object.get())) {
    facts.targets.push_back({id, parameter.name, memory, memory->size});
    return RegionOf(*memory, memory->IsPointer() ? OffsetIn(*memory, argument.pointer) : 0, id | kIsDistance);
  }
  if (argument.is_null) return {0, 0, 0, __clsan_null_region | kIsDistance};
  skips.Add(Skip::kUnknownPointerArgument);
  return kUnlimited;
}

// Intel's GPU compiler picks it for each kernel, and the program may have sized its data by the original's.
size_t SubGroupSize(cl_kernel kernel, const Queue& queue, const Range& range) {
  size_t size = 0;
  if (queue.context->limits.has_sub_group_info)
    Driver().clGetKernelSubGroupInfo(
        kernel, queue.device, CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, range.dimensions * sizeof(size_t),
        (range.local[0] != 0 ? range.local : range.global).data(), sizeof size, &size, nullptr);
  return size;
}

void ListAllocations(const Kernel& kernel, LaunchFacts& facts) {
  Lock lock;
  for (const Ref<Memory>& memory : LiveAllocations(lock, *kernel.context, kMostAllocations).value_or(kernel.indirect)) {
    if (!memory->Owned() || facts.allocations.size() == kMostAllocations) continue;
    const auto id = static_cast<uint32_t>(__clsan_first_allocation + facts.allocations.size());
    facts.targets.push_back({id, "", memory, memory->size});
    facts.allocations.push_back(RegionOf(*memory, reinterpret_cast<uintptr_t>(memory->handle), id));
  }
}

}  // namespace

InstrumentedLaunch::InstrumentedLaunch(Command& command)
    : command_(command), kernel_(*command.launch->object), instrumented_(kernel_.attached.Get<KernelCopies>()) {
  const Kernel& kernel = kernel_;
  Launch& launch = *command.launch;
  const Queue* queue = command.queue;
  if (queue && queue->context == kernel.context && instrumented_->programs)
    program_ = instrumented_->programs->For(queue->device);
  if (!program_) {
    refusal_ = "clsan did not see the program built for this device";
  } else if (!program_->refusal.empty()) {
    refusal_ = program_->refusal;
    remedy_ = program_->remedy;
  } else if (ArgumentsUnseen()) {
    refusal_ = "a function that clsan does not know may have set its arguments";
  } else if (program_->HasState() && program_->UsesSubGroups() && !kernel.context->limits.all_cpus) {
    // It could not go back to the original if a later kernel's sizes differed.
    refusal_ = "its program has both sub-groups and variables of its own";
  } else if (program_->choice == InstrumentedProgram::Choice::kOriginal) {
    refusal_ = "its program has variables of its own, and one of its launches could not be checked";
  } else if (!Prepare(launch)) {
    refusal_ = "the driver refused the checked copy or its extra arguments";
  } else if (!program_->HasState() && program_->UsesSubGroups() &&
             SubGroupSize(handle_->Get(), *queue, launch.range) != SubGroupSize(kernel.Get(), *queue, launch.range)) {
    refusal_ = "the driver gave the checked copy another sub-group size, which could change its results";
    remedy_ = "check it on a CPU driver";
  }
  launch.checks_itself = refusal_.empty();
}

bool InstrumentedLaunch::Prepare(const Launch& launch) {
  const cl_icd_dispatch& cl = Driver();
  const std::string& name = kernel_.info->name;
  const KernelSettings& settings = *kernel_.settings;
  const std::vector<BoundedParameter>* parameters = FindParameters(*program_, name);
  if (!parameters) return false;
  {
    const Lock lock;
    if (auto idle = instrumented_->idle.extract(command_.queue->device)) handle_ = std::move(idle.mapped());
  }
  if (!handle_)
    handle_ = std::make_shared<OwnedKernel>(cl.clCreateKernel(program_->program->Get(), name.c_str(), nullptr));
  cl_kernel handle = handle_->Get();
  if (!handle || !Apply(settings, handle)) return false;

  LaunchFacts facts{kernel_.info, program_->units, command_.call.Site(), kernel_.owner->created, launch.range};
  const size_t fault_buffer_index = settings.arguments.size();
  size_t next = fault_buffer_index + 2;
  for (const BoundedParameter& parameter : *parameters) {
    if (parameter.index >= fault_buffer_index ||
        !SetArgument(handle, next++,
                     RegionOfArgument(kernel_, settings.arguments[parameter.index], parameter, facts, skips_)))
      return false;
  }
  if (AnyAllocations() &&
      std::any_of(facts.units.begin(), facts.units.end(), [](const auto& unit) { return unit->looks_up; }))
    ListAllocations(kernel_, facts);
  fault_buffer_ = TakeFaultBuffer(*command_.queue, std::move(facts), command_.wait_list.count > 0);
  return fault_buffer_ && SetArgument(handle, fault_buffer_index, fault_buffer_->buffer->Get()) &&
         SetArgument(handle, fault_buffer_index + 1, cl_uint{fault_buffer_->launches + 1});
}

cl_int InstrumentedLaunch::Enqueue(absl::FunctionRef<cl_int()> next) {
  cl_int error = CL_OUT_OF_RESOURCES;
  if (refusal_.empty()) {
    command_.substitute = handle_->Get();
    error = next();
    if (error == CL_SUCCESS) program_->Choose(InstrumentedProgram::Choice::kInstrumented);
    if (error == CL_SUCCESS) return error;
    refusal_ = Cat("the driver did not launch the checked copy: error ", error);
  }
  // The original's variables are stale, so it would compute something else.
  const auto is_set = [](const KernelSettings::Argument& argument) { return argument.set != nullptr; };
  const auto& arguments = kernel_.settings->arguments;
  if (program_ && program_->choice == InstrumentedProgram::Choice::kInstrumented &&
      std::all_of(arguments.begin(), arguments.end(), is_set))
    return error;
  command_.substitute = kernel_.Get();
  error = next();
  if (error == CL_SUCCESS && program_) program_->Choose(InstrumentedProgram::Choice::kOriginal);
  return error;
}

void InstrumentedLaunch::Accepted(Lock& lock) {
  if (!refusal_.empty()) return NoteUncheckedLaunch(lock, *kernel_.info, refusal_, remedy_);
  skips_.Note();
  ticket_ = command_.ticket;
  NoteCheckedLaunch(lock, *kernel_.info, program_->units);
}

InstrumentedLaunch::~InstrumentedLaunch() {
  if (fault_buffer_) ReturnFaultBuffer(*fault_buffer_, ticket_, command_.position.gated);
  const Lock lock;
  if (handle_ && handle_->Get()) instrumented_->idle.emplace(command_.queue->device, std::move(handle_));
}

cl_int RecordUnchecked(const Kernel& kernel, absl::FunctionRef<cl_int(cl_kernel)> record) {
  {
    Lock lock;
    NoteUncheckedLaunch(lock, *kernel.info, "it was recorded in a command buffer", "enqueue it directly");
  }
  const InstrumentedKernel& copies = *kernel.attached.Get<KernelCopies>();
  InstrumentedProgram* in_use = nullptr;
  for (const auto& [device, copy] : copies.programs ? *copies.programs : InstrumentedPrograms()) {
    if (!copy->Choose(InstrumentedProgram::Choice::kOriginal)) in_use = copy.get();
  }
  const std::vector<BoundedParameter>* parameters = in_use ? FindParameters(*in_use, kernel.info->name) : nullptr;
  if (!parameters) return record(kernel.Get());

  // The command buffer keeps the kernel, but not its arguments.
  const OwnedKernel copy(Driver().clCreateKernel(in_use->program->Get(), kernel.info->name.c_str(), nullptr));
  if (!in_use->unread_fault_buffer) in_use->unread_fault_buffer = NewFaultBufferBuffer(*kernel.context, {});
  const size_t next = kernel.settings->arguments.size();
  bool ready = copy.Get() && in_use->unread_fault_buffer && Apply(*kernel.settings, copy.Get()) &&
               SetArgument(copy.Get(), next, in_use->unread_fault_buffer->Get()) &&
               SetArgument(copy.Get(), next + 1, cl_uint{1});
  for (size_t i = 0; i < parameters->size(); ++i) ready = ready && SetArgument(copy.Get(), next + 2 + i, kUnlimited);
  return ready ? record(copy.Get()) : CL_OUT_OF_RESOURCES;
}

}  // namespace clsan::kernels
