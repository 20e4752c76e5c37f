#include "intercept/program_handlers.h"

#include <cstring>

#include "objects/ledger.h"
#include "support/hash.h"

namespace clsan {
namespace {

// Released kernels that linger would add to the program's count, and bar a rebuild.
void DrainKernels(const Program* program) {
  if (!program || !program->context) return;
  Lock lock;
  if (!program->kernels.empty()) program->context->quarantine.Drain(lock);
}

struct BuildNotice {
  BuildCallback callback;
  void* data;
  CallbackHold hold;
  std::atomic<bool> given = false;
};

// The callback can come before the call returns, and can release the program.
struct LinkNotice {
  BuildCallback callback;
  void* data;
  Ref<Program> program;

  void TrackOnce(Lock& lock, cl_program handle) const {
    if (!handle || program->handle) return;
    program->handle = handle;
    ledger::Track(lock, program);
    if (callback) ledger::Hold(lock, *program);
  }
};

// The driver's share of `notice`, to be given back with Reclaim.
template <class Notice>
void* Lend(const Ref<Notice>& notice) {
  return new Ref<Notice>(notice);
}

template <class Notice>
Ref<Notice> Reclaim(void* lent) {
  return std::move(*std::unique_ptr<Ref<Notice>>(static_cast<Ref<Notice>*>(lent)));
}

Ref<Kernel> DescribeKernel(Program* program, cl_kernel handle, const char* known_name) {
  const std::string name =
      known_name ? known_name : QueryText(Driver().clGetKernelInfo, handle, CL_KERNEL_FUNCTION_NAME);
  const auto arguments = Query<cl_uint>(Driver().clGetKernelInfo, handle, CL_KERNEL_NUM_ARGS);
  auto kernel = std::make_shared<Kernel>();
  kernel->arguments.resize(arguments);
  const Lock lock;
  Ref<const KernelInfo>& info = program ? program->kernels[name] : kernel->info;
  if (!info || info->argument_count != arguments)
    info = std::make_shared<KernelInfo>(name, arguments, program ? program->source : nullptr);
  kernel->info = info;
  return kernel;
}

}  // namespace

cl_int RunBuild(Program* program, BuildCallback callback, void* data,
                FunctionRef<cl_int(BuildCallback, void*)> forward) {
  DrainKernels(program);
  if (!callback) return forward(callback, data);
  const Ref<BuildNotice> notice(new BuildNotice{callback, data, CallbackHold(program)});
  void* lent = Lend(notice);
  const cl_int error = forward(
      [](cl_program handle, void* pending) {
        const Ref<BuildNotice> due = Reclaim<BuildNotice>(pending);
        due->given = true;
        const CallbackScope scope;
        due->callback(handle, due->data);
      },
      lent);
  const bool never_began =
      error != CL_SUCCESS && error != CL_BUILD_PROGRAM_FAILURE && error != CL_COMPILE_PROGRAM_FAILURE;
  if (never_began && !notice->given) Reclaim<BuildNotice>(lent);
  return error;
}

namespace handlers {

cl_program CreateProgramWithSource(CLSAN_CALL(clCreateProgramWithSource)& call, cl_context, cl_uint count,
                                   const char** strings, const size_t* lengths, cl_int*) {
  return Create(call, [&](auto) {
    std::string source;
    for (cl_uint i = 0; i < count; ++i)
      source.append(strings[i], lengths && lengths[i] ? lengths[i] : std::strlen(strings[i]));
    auto program = std::make_shared<Program>();
    program->source = std::make_shared<const std::string>(std::move(source));
    return program;
  });
}

cl_program LinkProgram(CLSAN_CALL(clLinkProgram)& call, cl_context context, cl_uint, const cl_device_id*, const char*,
                       cl_uint, const cl_program*, BuildCallback callback, void* data, cl_int*) {
  const auto notice = std::make_shared<LinkNotice>(LinkNotice{callback, data, std::make_shared<Program>()});
  notice->program->created = call.Site();
  if (Object* owner = call.FindObject(context)) notice->program->owner = owner->shared_from_this();
  if (callback) {
    std::get<7>(call.arguments) = Lend(notice);
    std::get<6>(call.arguments) = [](cl_program handle, void* pending) {
      const Ref<LinkNotice> due = Reclaim<LinkNotice>(pending);
      {
        Lock lock;
        due->TrackOnce(lock, handle);
      }
      const CallbackScope scope;
      due->callback(handle, due->data);
      Lock lock;
      if (handle) ledger::Unhold(lock, *due->program, OnDeath);
    };
  }
  cl_program handle = call.Forward();  // A failed link can return a program too, for its log.
  Lock lock;
  notice->TrackOnce(lock, handle);
  return handle;
}

cl_int GetProgramInfo(CLSAN_CALL(clGetProgramInfo)& call, cl_program handle, cl_program_info name, size_t, void*,
                      size_t*) {
  if (name == CL_PROGRAM_REFERENCE_COUNT) DrainKernels(call.Find<Program>(handle));
  return call.Forward();
}

cl_int GetKernelInfo(CLSAN_CALL(clGetKernelInfo)& call, cl_kernel handle, cl_kernel_info name, size_t, void*, size_t*) {
  // Some drivers count a reference for each event of a launch.
  const Kernel* kernel = call.Find<Kernel>(handle);
  if (name == CL_KERNEL_REFERENCE_COUNT && kernel) DrainKernels(As<Program>(kernel->owner.get()));
  return call.Forward();
}

cl_kernel CreateKernel(CLSAN_CALL(clCreateKernel)& call, cl_program program, const char* name, cl_int*) {
  return Create(call, [&](cl_kernel handle) { return DescribeKernel(call.Find<Program>(program), handle, name); });
}

cl_int CreateKernelsInProgram(CLSAN_CALL(clCreateKernelsInProgram)& call, cl_program program, cl_uint room,
                              cl_kernel* kernels, cl_uint* count) {
  cl_uint made = 0;
  if (!count) std::get<3>(call.arguments) = &made;
  const cl_int error = call.Forward();
  if (error != CL_SUCCESS || !kernels) return error;
  for (cl_uint i = 0; i < std::min(room, count ? *count : made); ++i) {
    TrackCreated(call, DescribeKernel(call.Find<Program>(program), kernels[i], nullptr), kernels[i]);
  }
  return error;
}

cl_kernel CloneKernel(CLSAN_CALL(clCloneKernel)& call, cl_kernel original, cl_int*) {
  return Create(call, [&](cl_kernel handle) {
    const Kernel* source = call.Find<Kernel>(original);
    Ref<Kernel> clone = DescribeKernel(source ? As<Program>(source->owner.get()) : nullptr, handle, nullptr);
    const Lock lock;
    if (source) {
      clone->owner = source->owner;
      clone->arguments = source->arguments;
      clone->indirect = source->indirect;
      clone->indirect_access = source->indirect_access;
    }
    return clone;
  });
}

}  // namespace handlers
}  // namespace clsan
