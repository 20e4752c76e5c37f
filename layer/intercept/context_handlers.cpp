#include "intercept/context_handlers.h"

#include "core/crashes.h"
#include "core/ledger/ledger.h"
#include "core/padding/padding.h"
#include "intercept/api_command.h"
#include "recorder/recorder.h"

namespace clsan {
namespace {

// Whether this driver counts a reference to the context for each memory object.
bool CountsBuffers(cl_context context, cl_uint references) {
  cl_mem probe = Driver().clCreateBuffer(context, CL_MEM_READ_WRITE, 1, nullptr, nullptr);
  if (!probe) return false;
  const OwnedBuffer owned(probe);
  return Query<cl_uint>(Driver().clGetContextInfo, context, CL_CONTEXT_REFERENCE_COUNT) > references;
}

}  // namespace

Ref<Context> DescribeContext(cl_context handle) {
  auto context = MakeRef<Context>();
  const auto devices = QueryList<cl_device_id>(Driver().clGetContextInfo, handle, CL_CONTEXT_DEVICES);
  context->limits = DeviceLimits::Of(devices);
  for (cl_device_id device : devices) {
    const DriverProfile profile = ProfileOf(device);
    if (device == devices.front()) context->profile = profile;
    context->profile.Merge(profile);
    recorder::Note(
        DeviceRecord{QueryText(Driver().clGetDeviceInfo, device, CL_DEVICE_NAME), profile.family, profile.Describe()});
  }
  crashes::StayInFront();
  return context;
}

void TrackQueue(Call& call, cl_command_queue handle, cl_device_id device) {
  const auto properties =
      Query<cl_command_queue_properties>(Driver().clGetCommandQueueInfo, handle, CL_QUEUE_PROPERTIES);
  if (properties & CL_QUEUE_ON_DEVICE_DEFAULT) {
    // Creating it again returns the same queue, retained.
    const StackId site = call.Site();
    Lock lock;
    const Ref<Object> known = ledger::Find(lock, handle);
    if (As<Queue>(known.get()) && known->Owned()) return ledger::Retain(lock, *known, site);
  }
  auto queue = MakeRef<Queue>();
  queue->device = device;
  queue->on_device = properties & CL_QUEUE_ON_DEVICE;
  {
    static constinit uint32_t queues_made = 0;
    const StackId site = call.Site();
    Lock lock;
    queue->timeline = MakeRef<Timeline>(lock, !(properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE));
    queue->timeline->queue_number = ++queues_made;
    queue->timeline->queue_created = site;
  }
  TrackCreated(call, queue, handle);
}

namespace handlers {

cl_int GetDeviceIds(CLSAN_CALL(clGetDeviceIDs)& call, cl_platform_id, cl_device_type, cl_uint room,
                    cl_device_id* devices, cl_uint* count) {
  cl_uint found = 0;
  if (devices && !count) std::get<4>(call.arguments) = &found;
  const cl_int error = call.Forward();
  if (error != CL_SUCCESS || !devices) return error;
  // A driver that starts late can put a root device where a released object was.
  Lock lock;
  for (cl_uint i = 0; i < std::min(room, count ? *count : found); ++i) ledger::Forget(lock, devices[i]);
  return error;
}

cl_int SetQueueProperty(CLSAN_CALL(clSetCommandQueueProperty)& call, cl_command_queue handle,
                        cl_command_queue_properties properties, cl_bool enable, cl_command_queue_properties*) {
  const cl_int error = call.Forward();
  const Queue* queue = call.Find<Queue>(handle);
  if (error == CL_SUCCESS && queue && (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)) {
    Lock lock;
    queue->timeline->SetInOrder(lock, !enable);
  }
  return error;
}

cl_int SetContextDestructor(CLSAN_CALL(clSetContextDestructorCallback)& call, cl_context handle,
                            ContextDestructor callback, void* data) {
  Context* context = call.Find<Context>(handle);
  if (!context || !callback) return call.Forward();
  using Notice = std::tuple<ContextDestructor, void*, Ref<Context>>;
  auto notice = std::make_unique<Notice>(callback, data, context);
  const ContextDestructor run = [](cl_context destroyed, void* pending) {
    const auto [function, argument, dead] = *std::unique_ptr<Notice>(static_cast<Notice*>(pending));
    {
      Lock lock;
      TellChecks<&Check::ContextDestroyed>(lock, *dead);
      NoteWait(lock);
    }
    const CallbackScope scope;
    function(destroyed, argument);
  };
  call.arguments = {handle, run, notice.get()};
  const cl_int error = SetDestructor(call, handle);
  if (error == CL_SUCCESS) std::ignore = notice.release();
  return error;
}

cl_int GetContextInfo(CLSAN_CALL(clGetContextInfo)& call, cl_context handle, cl_context_info name, size_t, void* value,
                      size_t*) {
  Context* context = call.Find<Context>(handle);
  if (name != CL_CONTEXT_REFERENCE_COUNT || !context || !value) return call.Forward();
  GiveBackEverything(*context);
  size_t hidden = 0;
  for (Check* check : Checks()) hidden += check->CountOwnObjects(*context);
  const cl_int error = call.Forward();
  auto& references = *static_cast<cl_uint*>(value);
  if (error == CL_SUCCESS && hidden > 0 && references > hidden && CountsBuffers(handle, references)) {
    references -= static_cast<cl_uint>(hidden);
  }
  return error;
}

cl_int GetQueueInfo(CLSAN_CALL(clGetCommandQueueInfo)& call, cl_command_queue handle, cl_command_queue_info name,
                    size_t, void*, size_t*) {
  Queue* queue = call.Find<Queue>(handle);
  // Some drivers count a reference for each event, and clsan keeps events until their checks are done.
  if (name == CL_QUEUE_REFERENCE_COUNT && queue && queue->context) {
    FinishChecks(*queue);
    GiveBackEverything(*queue->context);
  }
  return call.Forward();
}

}  // namespace handlers
}  // namespace clsan
