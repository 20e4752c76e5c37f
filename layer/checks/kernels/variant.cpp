#include "checks/kernels/variant.h"

#include "checks/kernels/fault_buffer_layout.h"
#include "options/settings.h"
#include "support/text.h"

namespace clsan::kernels {

namespace {

std::string SourceOf(const Rewritten& unit, const Recipe& recipe) {
  const bool verifies = CurrentSettings().verify_proofs;
  // Unrolled, a check at every site can keep a driver's compiler busy for minutes.
  std::string text = Cat("#define __CLSAN_VERIFIES ", verifies, "\n#define __CLSAN_UNROLLS ", !verifies,
                         "\n#define __CLSAN_SIZES ", recipe.sizes, "\n", recipe.macros);
  for (uint32_t function = 0; recipe.kernel && function < unit.function_count; ++function) {
    if (!recipe.kernel->functions.contains(function)) text += Cat("#define __CLSAN_DROPS_", function, "\n");
  }
  for (uint32_t site = 0; site < unit.sites.size(); ++site) {
    const int checks = !recipe.checks                  ? __clsan_checks_all
                       : recipe.checks->contains(site) ? recipe.checks->at(site)
                                                       : 0;
    text += Cat("#define __clsan_site", site, " ", checks, "\n");
  }
  return text + unit.source;
}

std::string DescribeFailure(cl_program program, cl_device_id device, cl_int error) {
  const auto ask = [&](cl_program one, auto... rest) { return Driver().clGetProgramBuildInfo(one, device, rest...); };
  const std::string log = program ? QueryText(ask, program, CL_PROGRAM_BUILD_LOG) : "";
  const std::string_view rest = std::string_view(log).substr(std::min(log.find("error"), log.size()));
  return Cat("the driver did not build the checked copy: ",
             rest.empty() ? Cat("error ", error) : rest.substr(0, std::min<size_t>(rest.find('\n'), 200)));
}

// Its units have been collected.
std::unique_ptr<OwnedProgram> BuildCopy(const CheckedProgram& original, const Recipe& recipe, std::string& failure) {
  const cl_icd_dispatch& cl = Driver();
  std::vector<std::unique_ptr<OwnedProgram>> parts;
  std::vector<cl_program> handles;
  for (const std::shared_ptr<CheckedProgram>& input : original.inputs) {
    if (!parts.emplace_back(BuildCopy(*input, recipe, failure))) return nullptr;
    handles.push_back(parts.back()->Get());
  }
  cl_context context = original.context->Get();
  cl_int error = CL_SUCCESS;
  cl_program handle = nullptr;
  if (!handles.empty()) {
    handle =
        cl.clLinkProgram(context, 1, &original.device, original.link_options ? original.link_options->c_str() : nullptr,
                         static_cast<cl_uint>(handles.size()), handles.data(), nullptr, nullptr, &error);
  } else {
    const std::string source = SourceOf(*original.rewritten, recipe);
    const std::string options = Cat(Join(original.request.flags, " "), " -w");
    const char* text = source.c_str();
    handle = cl.clCreateProgramWithSource(context, 1, &text, nullptr, &error);
    if (handle)
      error =
          original.request.is_unit
              ? cl.clCompileProgram(handle, 1, &original.device, options.c_str(), 0, nullptr, nullptr, nullptr, nullptr)
              : cl.clBuildProgram(handle, 1, &original.device, options.c_str(), nullptr, nullptr);
  }
  auto program = std::make_unique<OwnedProgram>(handle);
  if (error == CL_SUCCESS) return program;
  failure = DescribeFailure(handle, original.device, error);
  return nullptr;
}

}  // namespace

bool Recipe::Covers(const Recipe& other) const {
  const auto is_made = [&](const auto& wanted) {
    const auto made = checks->find(wanted.first);
    return made != checks->end() && (wanted.second & ~made->second) == 0;
  };
  return sizes == other.sizes && macros == other.macros &&
         (!checks || (other.checks && std::all_of(other.checks->begin(), other.checks->end(), is_made)));
}

Variant::Variant(CheckedProgram& original, Recipe recipe) : recipe(std::move(recipe)), context(original.context) {
  program = BuildCopy(original, this->recipe, failure);
  if (program) ++context->attached.Get<ProgramCount>();
}

Variant::~Variant() {
  if (program) --context->attached.Get<ProgramCount>();
}

}  // namespace clsan::kernels
