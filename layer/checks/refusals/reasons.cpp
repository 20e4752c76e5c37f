#include "checks/refusals/reasons.h"

#include "support/text.h"

namespace clsan::refusals {
namespace {

using Sizes = std::array<size_t, 3>;
using Use = Access::Use;

constexpr size_t kLongestLogLine = 400;

template <class Value>
Value AskGroupInfo(const Kernel& kernel, const Queue& queue, cl_kernel_work_group_info name) {
  const auto info = [&](cl_kernel handle, auto... rest) {
    return Driver().clGetKernelWorkGroupInfo(handle, queue.device, rest...);
  };
  return Query<Value>(info, kernel.Get(), name);
}

Reason ExplainContexts(const Command& command) {
  std::vector<const Object*> objects;
  if (command.launch && command.launch->object) objects.push_back(command.launch->object);
  for (const Ref<Object>& object : command.call.Objects()) objects.push_back(object.get());
  for (const Access& access : command.accesses) objects.push_back(access.memory);
  for (const Object* object : objects) {
    if (object->context && command.queue->context && object->context != command.queue->context)
      return {Cat("the ", Noun(object->type), " belongs to another context than the queue"), object};
  }
  return {};
}

std::string ExplainWaitList(const WaitList& list) {
  if ((list.count == 0) != (list.events == nullptr))
    return Cat("the wait list is ", list.events ? "not null" : "null", ", but its length is ", list.count);
  const cl_event* null = std::find(list.events, list.events + list.count, nullptr);
  return null != list.events + list.count ? Cat("event ", null - list.events, " of the wait list is null") : "";
}

std::string ExplainUnsetArguments(const Kernel& kernel) {
  std::vector<std::string> unset;
  for (uint32_t i = 0; i < kernel.arguments.size(); ++i) {
    if (kernel.arguments[i].value.form == ArgumentValue::Form::kUnset)
      unset.push_back(Cat(kernel.info->MentionArgument(i), kernel.arguments[i].was_refused ? " (refused)" : ""));
  }
  return unset.empty() || ArgumentsUnseen()
             ? ""
             : Cat(Join(unset, ", "), unset.size() == 1 ? " was" : " were", " never set");
}

Reason ExplainGroups(const Kernel& kernel, const Queue& queue, const Range& range, bool may_be_uneven) {
  const auto required = AskGroupInfo<Sizes>(kernel, queue, CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
  const std::string local = Cat("local size ", range.DescribeSizes(range.local));
  const bool is_given = range.local != Sizes();
  Sizes padded = range.local;
  std::fill(padded.begin() + range.dimensions, padded.end(), 1);
  if (required != Sizes() && required != padded) {
    return {Cat(is_given ? local + " was given" : "no local size was given",
                ", but the kernel's reqd_work_group_size is ", required[0], " x ", required[1], " x ", required[2])};
  }
  if (!is_given) return {};
  if (std::count(padded.begin(), padded.end(), 0) > 0) return {Cat(local, " has a zero")};
  const size_t items = SaturatedProduct(SaturatedProduct(padded[0], padded[1]), padded[2]);
  const auto largest = AskGroupInfo<size_t>(kernel, queue, CL_KERNEL_WORK_GROUP_SIZE);
  const auto limits = QueryList<size_t>(Driver().clGetDeviceInfo, queue.device, CL_DEVICE_MAX_WORK_ITEM_SIZES);
  // All that holds is said, since drivers differ in which of it they refuse.
  std::vector<std::string> faults;
  const bool is_indivisible = may_be_uneven && !std::equal(padded.begin(), padded.end(), range.global.begin(),
                                                           [](size_t part, size_t all) { return all % part == 0; });
  if (is_indivisible) faults.push_back(Cat("does not divide global size ", range.DescribeSizes(range.global)));
  if (largest != 0 && items > largest) {
    faults.push_back(
        Cat("makes groups of ", items, " work-items, where this kernel can have ", largest, " on this device"));
  } else {
    for (size_t i = 0; i < std::min(padded.size(), limits.size()); ++i) {
      if (padded[i] > limits[i]) faults.push_back(Cat("exceeds the device's ", limits[i], " in dimension ", i));
    }
  }
  return faults.empty() ? Reason() : Reason{Cat(local, " ", Join(faults, ", and ")), nullptr, is_indivisible};
}

// Some drivers leave the arguments out of their answer.
std::string ExplainLocalMemory(const Kernel& kernel, const Queue& queue, uint64_t of_arguments) {
  const uint64_t needed = std::max(of_arguments, AskGroupInfo<cl_ulong>(kernel, queue, CL_KERNEL_LOCAL_MEM_SIZE));
  const auto available = Query<cl_ulong>(Driver().clGetDeviceInfo, queue.device, CL_DEVICE_LOCAL_MEM_SIZE);
  return available != 0 && needed > available
             ? Cat("it needs ", needed, " bytes of local memory and the device has ", available)
             : "";
}

Reason ExplainLaunch(const Kernel& kernel, const Queue& queue, const LaunchShape& shape, cl_int error) {
  const Range& range = shape.range;
  switch (error) {
    case CL_INVALID_KERNEL_ARGS:
      return {ExplainUnsetArguments(kernel)};
    case CL_INVALID_WORK_DIMENSION:
      return {range.dimensions == 0 ? "a range has 1, 2 or 3 dimensions" : ""};
    case CL_INVALID_GLOBAL_WORK_SIZE:
      return {range.WorkItems() == 0 ? Cat("global size ", range.DescribeSizes(range.global), " has a zero") : ""};
    case CL_INVALID_PROGRAM_EXECUTABLE:
      return {"its program was not built for the queue's device", kernel.owner.get()};
    case CL_INVALID_WORK_GROUP_SIZE:
    case CL_INVALID_WORK_ITEM_SIZE:
    case CL_INVALID_VALUE:
    case CL_OUT_OF_RESOURCES: {
      // A device may take a smaller last group, so only an error about sizes points to that.
      const Reason reason = ExplainGroups(kernel, queue, range,
                                          error == CL_INVALID_WORK_GROUP_SIZE || error == CL_INVALID_WORK_ITEM_SIZE);
      return reason.text.empty() ? Reason{ExplainLocalMemory(kernel, queue, shape.LocalBytes())} : reason;
    }
    default:
      return {};
  }
}

Reason ExplainHostFlags(const Command& command, const Access& access) {
  const bool writes = command.mapping ? command.mapping->Writes() : access.use == Use::kWrites;
  const bool reads = command.mapping ? command.mapping->flags & CL_MAP_READ : !writes;
  const cl_mem_flags flags = access.memory->flags | access.memory->root->flags;
  const char* flag = flags & CL_MEM_HOST_NO_ACCESS               ? "CL_MEM_HOST_NO_ACCESS"
                     : writes && (flags & CL_MEM_HOST_READ_ONLY) ? "CL_MEM_HOST_READ_ONLY"
                     : reads && (flags & CL_MEM_HOST_WRITE_ONLY) ? "CL_MEM_HOST_WRITE_ONLY"
                                                                 : nullptr;
  return flag ? Reason{Cat("the ", Noun(access.memory->type), " was made with ", flag), access.memory} : Reason();
}

std::string ExplainPitches(const Rows& rows) {
  if (rows.row_pitch < rows.row_bytes && rows.row_pitch != 0)
    return Cat("row pitch ", rows.row_pitch, " is less than the region's width of ", Counted(rows.row_bytes, "byte"));
  if (rows.row_pitch != 0 && (rows.slice_pitch / rows.row_pitch < rows.rows || rows.slice_pitch % rows.row_pitch != 0))
    return Cat("slice pitch ", rows.slice_pitch, " must be a multiple of row pitch ", rows.row_pitch, " that holds ",
               Counted(rows.rows, "row"));
  return "";
}

std::string ExplainValues(const Command& command, const Access& access) {
  const std::string_view call = command.call.Name();
  if (access.use == Use::kUnmaps)
    return command.unmapped ? "" : "the pointer is not that of an open map of this object";
  const ImageGeometry* image = access.memory->storage->geometry.get();
  if (access.extent.Empty() || (image && !image->has_mipmaps && !access.box)) {
    return call.ends_with("Rect") || call.find("Image") != std::string_view::npos
               ? "an origin or the region is null, or the region has a zero; an axis that it does not use takes 1"
               : "its size is zero";
  }
  if ((call.starts_with("clEnqueueRead") || call.starts_with("clEnqueueWrite")) && command.host.empty() &&
      command.accesses.size() == 1)
    return "the host pointer is null";
  if (const size_t pattern = command.pattern_size; pattern != 0) {
    const size_t offset = access.extent.begin - access.memory->origin;
    if (!std::has_single_bit(pattern) || pattern > 128)
      return Cat("a pattern has 1, 2, 4, ... or 128 bytes, not ", pattern);
    if (offset % pattern != 0 || access.extent.Size() % pattern != 0)
      return Cat("offset ", offset, " and size ", access.extent.Size(), " must be multiples of the pattern's ", pattern,
                 " bytes");
  }
  const std::string pitches = access.box ? ExplainPitches(*access.box) : "";
  return pitches.empty() && !command.host.empty() ? ExplainPitches(command.host[0]) : pitches;
}

Reason ExplainAccess(const Command& command, const Access& access, cl_int error) {
  if (error == CL_MISALIGNED_SUB_BUFFER_OFFSET) {
    const auto bytes =
        Query<cl_uint>(Driver().clGetDeviceInfo, command.queue->device, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8;
    if (bytes == 0 || access.memory->origin % bytes == 0) return {};
    return {Cat("the sub-buffer starts at ", access.memory->origin, ", and this device needs a multiple of ", bytes),
            access.memory};
  }
  if (error == CL_MEM_OBJECT_ALLOCATION_FAILURE) return {"the device has no room for its memory"};
  if (access.launch) return {};
  if (error == CL_MEM_COPY_OVERLAP) return {"the source and the destination overlap", access.memory};
  if (error == CL_IMAGE_FORMAT_MISMATCH) return {"the two images have different formats"};
  // Intel's CPU runtime gives the second for a map.
  if (error == CL_INVALID_OPERATION || (error == CL_INVALID_VALUE && command.mapping)) {
    if (Reason reason = ExplainHostFlags(command, access); !reason.text.empty()) return reason;
  }
  return {error == CL_INVALID_VALUE ? ExplainValues(command, access) : ""};
}

}  // namespace

Reason ExplainCommand(const Command& command, cl_int error) {
  if (error == CL_INVALID_EVENT) return {"an event is null, or is not an event"};
  if (!command.queue) return {error == CL_INVALID_COMMAND_QUEUE ? "the queue is null, or is not a queue" : ""};
  if (error == CL_INVALID_KERNEL && !command.launch) return {"the kernel is null, or is not a kernel"};
  if (error == CL_INVALID_EVENT_WAIT_LIST) return {ExplainWaitList(command.wait_list)};
  if (error == CL_INVALID_MEM_OBJECT && command.accesses.empty()) return {"the memory object is null, or is not one"};
  if (error == CL_INVALID_OPERATION && command.is_replay)
    return {"the command buffer has not been finalized, or its last replay is still pending"};
  // Drivers differ in the error that they give for this.
  Reason reason = ExplainContexts(command);
  if (reason.text.empty() && command.launch && command.launch->object)
    reason = ExplainLaunch(*command.launch->object, *command.queue, command.launch->record->shapes[0], error);
  for (const Access& access : command.accesses) {
    if (reason.text.empty()) reason = ExplainAccess(command, access, error);
  }
  return reason;
}

std::string ExplainArgument(const RefusedArgument& argument, cl_int error) {
  const auto& [kernel, index, size, is_null] = argument;
  if (index >= kernel.arguments.size()) return Cat("the kernel has ", Counted(kernel.arguments.size(), "argument"));
  const Parameter* parameter = kernel.info->FindParameter(index);
  if (!size)
    return parameter && (!parameter->is_pointer || parameter->is_local)
               ? "an address was given, but it is not a global or constant pointer"
               : "";
  const std::string given = Cat(Counted(*size, "byte"), " given");
  if (parameter && parameter->is_local)
    return !is_null ? "a value was given for local memory, which takes a size and a null pointer"
                    : Cat(given, " for local memory");
  if (parameter && (parameter->is_pointer || parameter->takes_object)) {
    if (*size != sizeof(void*)) return Cat(given, " for a handle, which has ", sizeof(void*));
    return is_null ? "null given"
                   : Cat("the value is not ",
                         parameter->is_pointer ? "a buffer" : Cat("a fitting `", parameter->value_type, "`"),
                         " of the kernel's context; pass the address of the handle");
  }
  if (is_null && error != CL_INVALID_ARG_SIZE) return "no value given; only local memory and buffers may be null";
  if (error != CL_INVALID_ARG_SIZE) return "";
  if (!parameter || parameter->value_type.empty()) return Cat(given, ", which is not the size of its type");
  const size_t wanted = SizeOfType(parameter->value_type);
  return Cat(given, " for ", parameter->value_type.starts_with('i') ? "an" : "a", " `", parameter->value_type, "`",
             wanted != 0 ? Cat(", which has ", wanted) : "");
}

std::string FirstBuildError(const Program& program) {
  auto* const handle = static_cast<cl_program>(program.handle);
  if (!handle || program.Dead()) return "";
  std::string first_line;
  for (cl_device_id device : QueryList<cl_device_id>(Driver().clGetProgramInfo, handle, CL_PROGRAM_DEVICES)) {
    const auto info = [&](cl_program one, auto... rest) {
      return Driver().clGetProgramBuildInfo(one, device, rest...);
    };
    const std::string log = QueryText(info, handle, CL_PROGRAM_BUILD_LOG);
    for (const std::string_view line : Split(log, "\n")) {
      const std::string text(Trim(line).substr(0, kLongestLogLine));
      const std::string lowered = Lowercase(text);
      if (lowered.find("error:") != std::string::npos || lowered.starts_with("error")) return text;
      if (first_line.empty()) first_line = text;
    }
  }
  return first_line;
}

}  // namespace clsan::refusals
