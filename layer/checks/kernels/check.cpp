// Bad accesses inside kernels, seen by instrumented copies of them.

#include "checks/enable.h"
#include "checks/kernels/instrumented_launch.h"
#include "checks/kernels/rewriter_process.h"
#include "core/readbacks.h"

namespace clsan::kernels {
namespace {

// Of a call that builds.
struct EarlierCopies : std::shared_ptr<const InstrumentedPrograms> {};

class Kernels : public Check {
 public:
  Kernels() { FindRewriter(); }

  void Created(Lock& /*lock*/, Object& object) override {
    Kernel* kernel = As<Kernel>(&object);
    if (!kernel) return;
    kernel->attached.Get<KernelCopies>() = {
        std::make_shared<InstrumentedKernel>(InstrumentedKernel{kernel->owner ? CopiesOf(*kernel->owner) : nullptr})};
    if (!kernel->settings)
      kernel->settings = std::make_shared<KernelSettings>(
          KernelSettings{std::vector<KernelSettings::Argument>(kernel->arguments.size()), {}});
  }

  void Died(Lock& /*lock*/, Object& object) override {
    if (As<Kernel>(&object)) object.attached.Get<KernelCopies>().reset();
    if (As<Program>(&object)) CopiesOf(object).reset();
  }

  void Preparing(Command& command) override {
    const Kernel* kernel = command.launch->object;
    if (kernel && kernel->attached.Get<KernelCopies>()) command.AddStep<InstrumentedLaunch>(command);
  }

  void BeforeWait(Queue& queue) override { ReadFaultBuffers(queue); }
  void FinishQueue(Queue& queue) override { ReadFaultBuffers(queue); }
  void FinishEverything() override { ReadAllFaultBuffers(); }
  void Exit(Lock& lock, std::vector<Finding>& /*findings*/) override { NoteUnreadFaultBuffers(lock); }

  void GiveBack(Context& context) override {
    CollectReadbacks(Patience::kSettle);
    DropSpareFaultBuffers(context);
  }

  size_t CountOwnObjects(Context& context) override {
    Lock lock;
    return CountFaultBuffers(lock, context) + context.attached.Get<ProgramCount>();
  }

  void Building(Call& call, Program& program, const Build& build) override {
    if (!program.context) return;
    call.attached.Get<EarlierCopies>() = {
        std::exchange(CopiesOf(program), build.inputs.empty() ? BuildInstrumented(program, build)
                                                              : LinkInstrumented(*program.context, build))};
  }

  void BuildRefused(Call& call, Program& program) override { CopiesOf(program) = call.attached.Get<EarlierCopies>(); }

  void BinariesGiven(Program& program, const Binaries& binaries) override {
    CopiesOf(program) = NoteBinaries(binaries);
  }

  void BinariesTaken(const Program& program, const unsigned char* const* binaries) override {
    RememberBinaries(program, binaries);
  }

  std::optional<cl_int> Recording(const Kernel& kernel, absl::FunctionRef<cl_int(cl_kernel)> record) override {
    return RecordUnchecked(kernel, record);
  }
};

}  // namespace

std::unique_ptr<Check> MakeCheck(const Settings& settings) {
  return settings.kernel_checks ? std::make_unique<Kernels>() : nullptr;
}

}  // namespace clsan::kernels
