// A layer that makes PoCL pass for another driver, with that driver's habits. It goes beneath clsan.
// FAKE_PLATFORM is the name to give, with a GPU for a device. FAKE_HABIT is one of the names in Fill.

#include <cstdlib>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "helpers/layer_protocol.h"

namespace {

using Bytes = std::vector<unsigned char>;

std::string Variable(const char* name) { return std::getenv(name) ? std::getenv(name) : ""; }

template <class Value>
Value Ask(auto query, auto handle, cl_uint name) {
  Value value{};
  query(handle, name, sizeof value, &value, nullptr);
  return value;
}

cl_int Answer(const void* answer, size_t bytes, size_t room, void* value, size_t* size) {
  if (value && room < bytes) return CL_INVALID_VALUE;
  if (value) std::memcpy(value, answer, bytes);
  if (size) *size = bytes;
  return CL_SUCCESS;
}

cl_int AnswerText(const std::string& text, auto... rest) { return Answer(text.c_str(), text.size() + 1, rest...); }
cl_int AnswerValue(auto answer, auto... rest) { return Answer(&answer, sizeof answer, rest...); }

cl_mem RootOf(cl_mem buffer) {
  auto* parent = Ask<cl_mem>(below.clGetMemObjectInfo, buffer, CL_MEM_ASSOCIATED_MEMOBJECT);
  return parent ? parent : buffer;
}

size_t SizeOf(cl_mem buffer) { return Ask<size_t>(below.clGetMemObjectInfo, buffer, CL_MEM_SIZE); }
cl_device_id DeviceOf(cl_command_queue queue) {
  return Ask<cl_device_id>(below.clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE);
}

Bytes Download(cl_command_queue queue, cl_mem buffer) {
  Bytes bytes(SizeOf(buffer));
  below.clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, bytes.size(), bytes.data(), 0, nullptr, nullptr);
  return bytes;
}

void Upload(cl_command_queue queue, cl_mem buffer, const Bytes& bytes) {
  below.clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, bytes.size(), bytes.data(), 0, nullptr, nullptr);
}

// The habits that follow a launch know only its first argument, which must be a buffer.
std::map<cl_kernel, cl_mem> first_argument;

cl_int NoteFirstArgument(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
  if (index == 0 && value) first_argument[kernel] = *static_cast<const cl_mem*>(value);
  return below.clSetKernelArg(kernel, index, size, value);
}

void TakeName(cl_icd_dispatch& table) {
  table.clGetPlatformInfo = [](cl_platform_id platform, cl_platform_info name, auto... rest) {
    if (name == CL_PLATFORM_NAME) return AnswerText(Variable("FAKE_PLATFORM"), rest...);
    return name == CL_PLATFORM_VERSION ? AnswerText("OpenCL 3.0 ", rest...)
                                       : below.clGetPlatformInfo(platform, name, rest...);
  };
  table.clGetDeviceInfo = [](cl_device_id device, cl_device_info name, auto... rest) {
    if (name == CL_DEVICE_TYPE) return AnswerValue(cl_device_type{CL_DEVICE_TYPE_GPU}, rest...);
    if (name == CL_DRIVER_VERSION) return AnswerText("25.1", rest...);
    // PoCL's own trouble with images over sub-buffers is a habit of its own.
    const bool denied =
        name == CL_DEVICE_HOST_UNIFIED_MEMORY ||
        (name == CL_DEVICE_IMAGE_SUPPORT && Variable("FAKE_HABIT") != "refuses-images-over-sub-buffers");
    return denied ? AnswerValue(cl_bool{CL_FALSE}, rest...) : below.clGetDeviceInfo(device, name, rest...);
  };
}

// clvk, clSetKernelArg in src/api.cpp.
void RefuseNull(cl_icd_dispatch& table) {
  table.clSetKernelArg = [](cl_kernel kernel, cl_uint index, size_t size, const void* value) {
    return value ? below.clSetKernelArg(kernel, index, size, value) : CL_INVALID_ARG_VALUE;
  };
  table.clGetKernelArgInfo = [](auto...) { return CL_KERNEL_ARG_INFO_NOT_AVAILABLE; };
}

// Intel's GPU driver, setArgStateful in mem_obj/buffer_base.inl: the descriptor has the sub-buffer's size.
void DropOverruns(cl_icd_dispatch& table) {
  table.clSetKernelArg = NoteFirstArgument;
  table.clEnqueueNDRangeKernel = [](cl_command_queue queue, cl_kernel kernel, auto... rest) {
    cl_mem buffer = first_argument.at(kernel);
    Bytes kept = Download(queue, RootOf(buffer));
    const cl_int error = below.clEnqueueNDRangeKernel(queue, kernel, rest...);
    const Bytes inside = Download(queue, buffer);
    std::copy(inside.begin(), inside.end(), &kept[Ask<size_t>(below.clGetMemObjectInfo, buffer, CL_MEM_OFFSET)]);
    Upload(queue, RootOf(buffer), kept);
    return error;
  };
}

// Intel's GPU driver, getMemObjectInfo in mem_obj/mem_obj.cpp: the handle is the whole allocation's. Here it is a
// cl_mem.
void ExportAllocations(cl_icd_dispatch& table) {
  table.clGetMemObjectInfo = [](cl_mem buffer, cl_mem_info name, auto... rest) {
    return name == 0x10050 ? AnswerValue(RootOf(buffer), rest...) : below.clGetMemObjectInfo(buffer, name, rest...);
  };
}

// Intel's GPU compiler picks a narrower sub-group for a kernel with more in it.
void NarrowSubGroups(cl_icd_dispatch& table) {
  table.clGetKernelSubGroupInfo = [](cl_kernel kernel, cl_device_id, cl_uint, size_t, const void*, auto... rest) {
    return AnswerValue(size_t{Ask<cl_uint>(below.clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS) > 2 ? 8U : 32U}, rest...);
  };
}

// Rusticl, get_res_for_access in core/memory.rs: a write makes its device's copy the only valid one, and fetches
// nothing.
void WriteWithoutFetching(cl_icd_dispatch& table) {
  static std::map<cl_mem, std::set<cl_device_id>> valid_on;
  table.clSetKernelArg = NoteFirstArgument;
  table.clEnqueueNDRangeKernel = [](cl_command_queue queue, cl_kernel kernel, auto... rest) {
    valid_on[RootOf(first_argument.at(kernel))] = {DeviceOf(queue)};
    return below.clEnqueueNDRangeKernel(queue, kernel, rest...);
  };
  table.clEnqueueReadBuffer = [](cl_command_queue queue, cl_mem buffer, auto... rest) {
    valid_on[RootOf(buffer)].insert(DeviceOf(queue));
    return below.clEnqueueReadBuffer(queue, buffer, rest...);
  };
  table.clEnqueueWriteBuffer = [](cl_command_queue queue, cl_mem buffer, auto... rest) {
    cl_mem root = RootOf(buffer);
    if (!valid_on[root].empty() && !valid_on[root].contains(DeviceOf(queue)))
      Upload(queue, root, Bytes(SizeOf(root), 0xEE));
    valid_on[root] = {DeviceOf(queue)};
    return below.clEnqueueWriteBuffer(queue, buffer, rest...);
  };
}

// ROCm, syncHostFromCache in rocmemory.cpp: moving a sub-buffer copies its written parent to storage that is null.
void CrashOnWrittenParent(cl_icd_dispatch& table) {
  static std::set<cl_mem> written;
  static std::map<cl_mem, cl_device_id> last_writer;
  table.clSetKernelArg = NoteFirstArgument;
  table.clEnqueueNDRangeKernel = [](cl_command_queue queue, cl_kernel kernel, auto... rest) {
    last_writer[first_argument.at(kernel)] = DeviceOf(queue);
    return below.clEnqueueNDRangeKernel(queue, kernel, rest...);
  };
  table.clEnqueueWriteBuffer = [](cl_command_queue queue, cl_mem buffer, auto... rest) {
    written.insert(buffer);
    return below.clEnqueueWriteBuffer(queue, buffer, rest...);
  };
  table.clEnqueueReadBuffer = [](cl_command_queue queue, cl_mem buffer, auto... rest) {
    const bool moves = last_writer.contains(buffer) && last_writer[buffer] != DeviceOf(queue);
    if (moves && RootOf(buffer) != buffer && written.contains(RootOf(buffer))) std::abort();
    return below.clEnqueueReadBuffer(queue, buffer, rest...);
  };
}

// cl_ext_image_from_buffer. One write of a whole image reaches its buffer.
void LayAnyImageOverBuffers(cl_icd_dispatch& table) {
  static std::map<cl_mem, cl_mem> backing;
  table.clGetDeviceInfo = [](cl_device_id device, cl_device_info name, auto... rest) {
    return name == CL_DEVICE_EXTENSIONS ? AnswerText("cl_ext_image_from_buffer", rest...)
                                        : below.clGetDeviceInfo(device, name, rest...);
  };
  table.clCreateImage = [](cl_context context, cl_mem_flags flags, const cl_image_format* format,
                           const cl_image_desc* given, auto... rest) {
    cl_image_desc description = *given;
    description.buffer = nullptr;
    cl_mem image = below.clCreateImage(context, flags, format, &description, rest...);
    below.clRetainMemObject(backing[image] = given->buffer);
    return image;
  };
  table.clEnqueueWriteImage = [](cl_command_queue queue, cl_mem image, cl_bool blocking, const size_t*, const size_t*,
                                 size_t, size_t, auto... rest) {
    return below.clEnqueueWriteBuffer(queue, backing.at(image), blocking, 0, SizeOf(backing.at(image)), rest...);
  };
}

std::map<const void*, size_t> svm_sizes;

void* AllocateSvm(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
  void* pointer = below.clSVMAlloc(context, flags, size, alignment);
  svm_sizes[pointer] = size;
  return pointer;
}

auto SvmAround(const void* pointer) { return *std::prev(svm_sizes.upper_bound(pointer)); }

// As the specification allows.
void DiscardOnMigration(cl_icd_dispatch& table) {
  table.clSVMAlloc = AllocateSvm;
  table.clEnqueueSVMMigrateMem = [](cl_command_queue queue, cl_uint, const void** pointers, const size_t*,
                                    cl_mem_migration_flags flags, auto... events) {
    if (!(flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED)) return below.clEnqueueMarkerWithWaitList(queue, events...);
    const auto [base, size] = SvmAround(pointers[0]);
    return below.clEnqueueSVMMemFill(queue, const_cast<void*>(base), "", 1, size, events...);
  };
}

// cl_khr_unified_svm.
void UnifySvm(cl_icd_dispatch& table) {
  table.clSVMAlloc = AllocateSvm;
  table.clGetExtensionFunctionAddressForPlatform = [](cl_platform_id, const char* name) {
    const auto allocate = +[](cl_context context, const cl_ulong*, cl_uint, size_t size, cl_int*) {
      return AllocateSvm(context, CL_MEM_READ_WRITE, size, 0);
    };
    const auto release = +[](cl_context context, const cl_ulong*, cl_bitfield, void* pointer) {
      if (!svm_sizes.contains(pointer)) return CL_INVALID_VALUE;
      below.clSVMFree(context, pointer);
      return CL_SUCCESS;
    };
    const auto size_of = +[](cl_context, cl_device_id, const void* pointer, cl_uint, size_t room, void* value,
                             size_t* size) { return AnswerValue(SvmAround(pointer).second, room, value, size); };
    return std::map<std::string, void*>{{"clSVMAllocWithPropertiesKHR", reinterpret_cast<void*>(allocate)},
                                        {"clSVMFreeWithPropertiesKHR", reinterpret_cast<void*>(release)},
                                        {"clGetSVMPointerInfoKHR", reinterpret_cast<void*>(size_of)}}[name];
  };
}

// No driver's habit. The platform's info 1 is the number of reads so far.
void CountReads(cl_icd_dispatch& table) {
  static cl_ulong reads = 0;
  table.clEnqueueReadBuffer = [](auto... arguments) { return ++reads, below.clEnqueueReadBuffer(arguments...); };
  table.clGetPlatformInfo = [](cl_platform_id platform, cl_platform_info name, auto... rest) {
    return name == 1 ? AnswerValue(reads, rest...) : below.clGetPlatformInfo(platform, name, rest...);
  };
}

bool IsLaunch(cl_event event) {
  return Ask<cl_uint>(below.clGetEventInfo, event, CL_EVENT_COMMAND_TYPE) == CL_COMMAND_NDRANGE_KERNEL;
}

// As NVIDIA's driver does after a kernel's fault, from the first launch on. A non-blocking read ends, but brings
// nothing.
void FailOnTheDevice(cl_icd_dispatch& table) {
  static bool has_failed = false;
  table.clEnqueueNDRangeKernel = [](auto... arguments) {
    return has_failed = true, below.clEnqueueNDRangeKernel(arguments...);
  };
  table.clEnqueueReadBuffer = [](cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size,
                                 void* to, cl_uint count, const cl_event* after, cl_event* done) {
    if (!has_failed) return below.clEnqueueReadBuffer(queue, buffer, blocking, offset, size, to, count, after, done);
    return blocking ? CL_OUT_OF_RESOURCES : below.clEnqueueMarkerWithWaitList(queue, count, after, done);
  };
  table.clFinish = [](cl_command_queue queue) {
    return below.clFinish(queue), has_failed ? CL_INVALID_COMMAND_QUEUE : CL_SUCCESS;
  };
  table.clWaitForEvents = [](cl_uint count, const cl_event* events) {
    return below.clWaitForEvents(count, events),
           IsLaunch(events[0]) ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : CL_SUCCESS;
  };
  table.clGetEventInfo = [](cl_event event, cl_event_info name, auto... rest) {
    return name == CL_EVENT_COMMAND_EXECUTION_STATUS && IsLaunch(event) ? AnswerValue(CL_OUT_OF_RESOURCES, rest...)
                                                                        : below.clGetEventInfo(event, name, rest...);
  };
}

void Fill(cl_icd_dispatch& table) {
  // The test's own way to learn that the loader has layers.
  setenv("FAKE_DRIVER_LOADED", "1", 1);
  if (!Variable("FAKE_PLATFORM").empty()) TakeName(table);
  const std::map<std::string, void (*)(cl_icd_dispatch&)> habits = {{"refuses-null", RefuseNull},
                                                                    {"drops-overruns", DropOverruns},
                                                                    {"exports-allocations", ExportAllocations},
                                                                    {"narrows-sub-groups", NarrowSubGroups},
                                                                    {"writes-without-fetching", WriteWithoutFetching},
                                                                    {"crashes-on-written-parent", CrashOnWrittenParent},
                                                                    {"any-image-over-buffers", LayAnyImageOverBuffers},
                                                                    {"discards-on-migration", DiscardOnMigration},
                                                                    {"unified-svm", UnifySvm},
                                                                    {"fails-on-the-device", FailOnTheDevice},
                                                                    {"counts-reads", CountReads}};
  if (const auto habit = habits.find(Variable("FAKE_HABIT")); habit != habits.end()) habit->second(table);
}

}  // namespace
