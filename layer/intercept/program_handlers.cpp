#include "intercept/program_handlers.h"

#include <cstring>

#include "core/build.h"
#include "core/crashes.h"
#include "core/kernel_settings.h"
#include "core/ledger/ledger.h"

namespace clsan {
namespace {

// Released kernels that linger would add to the program's count, and bar a rebuild.
void DrainKernels(const Program* program) {
  if (!program || !program->context) return;
  Lock lock;
  if (!program->kernels.empty()) DrainQuarantine(lock, *program->context);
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
void* Lend(const std::shared_ptr<Notice>& notice) {
  return new std::shared_ptr<Notice>(notice);
}

template <class Notice>
std::shared_ptr<Notice> Reclaim(void* lent) {
  return std::move(*std::unique_ptr<std::shared_ptr<Notice>>(static_cast<std::shared_ptr<Notice>*>(lent)));
}

Ref<Kernel> DescribeKernel(Program* program, cl_kernel handle, const char* known_name) {
  const std::string name =
      known_name ? known_name : QueryText(Driver().clGetKernelInfo, handle, CL_KERNEL_FUNCTION_NAME);
  const auto arguments = Query<cl_uint>(Driver().clGetKernelInfo, handle, CL_KERNEL_NUM_ARGS);
  auto kernel = MakeRef<Kernel>();
  kernel->arguments.resize(arguments);
  const Lock lock;
  Ref<const KernelInfo>& info = program ? program->kernels[name] : kernel->info;
  if (!info || info->argument_count != arguments)
    info = MakeRef<KernelInfo>(name, arguments, program ? program->source : nullptr);
  kernel->info = info;
  return kernel;
}

void NoteIfNotExecutable(Call& call, cl_program handle, const char* kernel, cl_int error) {
  const Program* program = call.Find<Program>(handle);
  if (!program || error != CL_INVALID_PROGRAM_EXECUTABLE) return;
  TellChecks<&Check::NotExecutable>(call, *program, kernel);
}

using BuildForwarder = absl::FunctionRef<cl_int(BuildCallback, void*)>;

bool BuildBegan(cl_int error) {
  return error == CL_SUCCESS || error == CL_BUILD_PROGRAM_FAILURE || error == CL_COMPILE_PROGRAM_FAILURE;
}

std::span<const cl_device_id> Listed(cl_uint count, const cl_device_id* devices) {
  return {devices, devices ? count : 0};
}

cl_int ForwardBuild(Program* program, BuildCallback callback, void* data, BuildForwarder forward) {
  if (!callback) return forward(callback, data);
  const std::shared_ptr<BuildNotice> notice(new BuildNotice{callback, data, CallbackHold(program)});
  void* lent = Lend(notice);
  const cl_int error = forward(
      [](cl_program handle, void* pending) {
        const std::shared_ptr<BuildNotice> due = Reclaim<BuildNotice>(pending);
        due->given = true;
        const CallbackScope scope;
        due->callback(handle, due->data);
      },
      lent);
  if (!BuildBegan(error) && !notice->given) Reclaim<BuildNotice>(lent);
  return error;
}

// For both calls, which end with the callback and its data.
template <class Typed>
cl_int RunBuild(Typed& call, Program* program, const Build& build) {
  DrainKernels(program);
  if (program && build.options) program->digest += HashBytes(build.options, std::strlen(build.options));
  for (Check* check : Checks()) {
    if (program) check->Building(call, *program, build);
  }
  auto& callback = std::get<Typed::kCount - 2>(call.arguments);
  auto& data = std::get<Typed::kCount - 1>(call.arguments);
  const cl_int error = ForwardBuild(program, callback, data, [&](BuildCallback wrapper, void* wrapped) {
    callback = wrapper;
    data = wrapped;
    return call.Forward();
  });
  for (Check* check : Checks()) {
    if (program && !BuildBegan(error)) check->BuildRefused(call, *program);
    if (program) check->Built(call, *program, build, error);
  }
  crashes::StayInFront();
  return error;
}

}  // namespace

namespace handlers {

cl_program CreateProgramWithSource(CLSAN_CALL(clCreateProgramWithSource)& call, cl_context, cl_uint count,
                                   const char** strings, const size_t* lengths, cl_int*) {
  return Create(call, [&](auto) {
    std::string source;
    for (cl_uint i = 0; i < count; ++i)
      source.append(strings[i], lengths && lengths[i] ? lengths[i] : std::strlen(strings[i]));
    auto program = MakeRef<Program>();
    program->source = std::make_shared<const KernelSource>(std::move(source));
    return program;
  });
}

cl_program CreateProgramWithBinary(CLSAN_CALL(clCreateProgramWithBinary)& call, cl_context, cl_uint count,
                                   const cl_device_id* devices, const size_t* sizes, const unsigned char** binaries,
                                   cl_int*, cl_int*) {
  return Create(call, [&](auto) {
    auto program = MakeRef<Program>();
    if (count > 0 && binaries[0]) program->digest = HashBytes(binaries[0], sizes[0]);
    TellChecks<&Check::BinariesGiven>(*program, Binaries{Listed(count, devices), sizes, binaries});
    return program;
  });
}

cl_int Specialize(CLSAN_CALL(clSetProgramSpecializationConstant)& call, cl_program handle, cl_uint id, size_t size,
                  const void* value) {
  Program* program = call.Find<Program>(handle);
  const cl_int error = call.Forward();
  if (error == CL_SUCCESS && program && value)
    TellChecks<&Check::Specialized>(*program, id, std::string_view(static_cast<const char*>(value), size));
  return error;
}

cl_int BuildProgram(CLSAN_CALL(clBuildProgram)& call, cl_program handle, cl_uint count, const cl_device_id* devices,
                    const char* options, BuildCallback, void*) {
  return RunBuild(call, call.Find<Program>(handle), {Listed(count, devices), options});
}

cl_int CompileProgram(CLSAN_CALL(clCompileProgram)& call, cl_program handle, cl_uint count, const cl_device_id* devices,
                      const char* options, cl_uint header_count, const cl_program* headers, const char** header_names,
                      BuildCallback, void*) {
  Build build{Listed(count, devices), options, /*is_unit=*/true};
  for (cl_uint i = 0; headers && header_names && i < header_count; ++i) {
    if (header_names[i]) build.headers.emplace(header_names[i], call.Find<Program>(headers[i]));
  }
  return RunBuild(call, call.Find<Program>(handle), build);
}

cl_program LinkProgram(CLSAN_CALL(clLinkProgram)& call, cl_context context, cl_uint count, const cl_device_id* devices,
                       const char* options, cl_uint input_count, const cl_program* inputs, BuildCallback callback,
                       void* data, cl_int* error_out) {
  const auto notice = std::make_shared<LinkNotice>(LinkNotice{callback, data, MakeRef<Program>()});
  notice->program->created = call.Site();
  notice->program->owner = call.FindObject(context);
  notice->program->context = call.Find<Context>(context);
  Build build{Listed(count, devices), options};
  if (inputs && input_count > 0) {
    for (cl_program input : std::span(inputs, input_count)) build.inputs.push_back(call.Find<Program>(input));
    TellChecks<&Check::Building>(call, *notice->program, build);
  }
  if (callback) {
    std::get<7>(call.arguments) = Lend(notice);
    std::get<6>(call.arguments) = [](cl_program handle, void* pending) {
      const std::shared_ptr<LinkNotice> due = Reclaim<LinkNotice>(pending);
      {
        Lock lock;
        due->TrackOnce(lock, handle);
      }
      const CallbackScope scope;
      due->callback(handle, due->data);
      Lock lock;
      if (handle) ledger::Unhold(lock, *due->program);
    };
  }
  cl_int error = CL_SUCCESS;
  std::get<cl_int*>(call.arguments) = &error;
  cl_program handle = call.Forward();  // A failed link can return a program too, for its log.
  if (error_out) *error_out = error;
  {
    Lock lock;
    notice->TrackOnce(lock, handle);
  }
  TellChecks<&Check::Built>(call, *notice->program, build, error);
  return handle;
}

cl_int GetProgramInfo(CLSAN_CALL(clGetProgramInfo)& call, cl_program handle, cl_program_info name, size_t, void* value,
                      size_t*) {
  if (name == CL_PROGRAM_REFERENCE_COUNT) DrainKernels(call.Find<Program>(handle));
  const cl_int error = call.Forward();
  const Program* program = call.Find<Program>(handle);
  if (error == CL_SUCCESS && name == CL_PROGRAM_BINARIES && value && program) {
    TellChecks<&Check::BinariesTaken>(*program, static_cast<unsigned char**>(value));
  }
  return error;
}

cl_int GetKernelInfo(CLSAN_CALL(clGetKernelInfo)& call, cl_kernel handle, cl_kernel_info name, size_t, void*, size_t*) {
  // Some drivers count a reference for each event of a launch.
  const Kernel* kernel = call.Find<Kernel>(handle);
  if (name == CL_KERNEL_REFERENCE_COUNT && kernel) DrainKernels(As<Program>(kernel->owner.get()));
  return call.Forward();
}

cl_kernel CreateKernel(CLSAN_CALL(clCreateKernel)& call, cl_program program, const char* name, cl_int* error_out) {
  cl_int error = CL_SUCCESS;
  std::get<cl_int*>(call.arguments) = error_out ? error_out : &error;
  cl_kernel kernel =
      Create(call, [&](cl_kernel handle) { return DescribeKernel(call.Find<Program>(program), handle, name); });
  if (!kernel) NoteIfNotExecutable(call, program, name, error_out ? *error_out : error);
  return kernel;
}

cl_int CreateKernelsInProgram(CLSAN_CALL(clCreateKernelsInProgram)& call, cl_program program, cl_uint room,
                              cl_kernel* kernels, cl_uint* count) {
  cl_uint made = 0;
  if (!count) std::get<3>(call.arguments) = &made;
  const cl_int error = call.Forward();
  NoteIfNotExecutable(call, program, nullptr, error);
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
      for (Argument& argument : clone->arguments) argument.was_refused = false;
      clone->indirect = source->indirect;
      if (source->settings) clone->settings = std::make_shared<KernelSettings>(*source->settings);
      clone->objects_digest = source->objects_digest;
      clone->values_digest = source->values_digest;
      clone->indirect_access = source->indirect_access;
    }
    return clone;
  });
}

}  // namespace handlers
}  // namespace clsan
