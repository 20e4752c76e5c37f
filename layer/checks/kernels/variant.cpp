#include "checks/kernels/variant.h"

#include "checks/kernels/fault_buffer_layout.h"
#include "checks/kernels/rewriting.h"
#include "options/settings.h"
#include "support/text.h"

namespace clsan::kernels {

namespace {

std::string AttributesFor(const RequiredSizes& sizes) {
  const auto& [x, y, z] = sizes.work_group;
  return Cat(sizes.sub_group == 0 ? "" : Cat("__attribute__((intel_reqd_sub_group_size(", sizes.sub_group, "))) "),
             x == 0 ? "" : Cat("__attribute__((reqd_work_group_size(", x, ", ", y, ", ", z, "))) "));
}

std::string SourceOf(const Rewritten& unit, const Recipe& recipe) {
  const bool verifies = CurrentSettings().verify_proofs;
  // Unrolled, a check at every site can keep a driver's compiler busy for minutes.
  std::string text = Cat("#define __CLSAN_VERIFIES ", verifies, "\n#define __CLSAN_UNROLLS ", !verifies,
                         "\n#define __CLSAN_SIZES ", AttributesFor(recipe.sizes), "\n", recipe.macros);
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

using Built = std::unique_ptr<OwnedProgram>;

// Each step gives null once it has set `failure`.
class CopyBuilder {
 public:
  CopyBuilder(const Recipe& recipe, std::string& failure) : recipe_(recipe), failure_(failure) {}

  // Its units have been collected.
  Built Copy(const CheckedProgram& original) {
    if (original.IsSpirv()) return FromSpirv(original);
    if (original.inputs.empty()) return FromSource(original);
    std::vector<Built> parts;
    std::vector<cl_program> handles;
    for (const std::shared_ptr<CheckedProgram>& input : original.inputs) {
      if (!parts.emplace_back(Copy(*input))) return nullptr;
      handles.push_back(parts.back()->Get());
    }
    return Link(original, handles, original.link_options ? original.link_options->c_str() : nullptr);
  }

 private:
  Built FromSource(const CheckedProgram& original) {
    const std::string source = SourceOf(*original.rewritten, recipe_);
    const char* text = source.c_str();
    cl_int error = CL_SUCCESS;
    cl_program handle = Driver().clCreateProgramWithSource(original.context->Get(), 1, &text, nullptr, &error);
    return Compile(original, handle, error, Cat(Join(original.request.flags, " "), " -w"));
  }

  Built FromSpirv(const CheckedProgram& original) {
    RewriteRequest request = original.RequestFor(recipe_.name);
    request.copy = {/*is_wanted=*/true, !recipe_.checks, recipe_.checks.value_or(proof::Checks()), recipe_.sizes,
                    recipe_.local_granule_bits};
    const Rewritten copy =
        Rewrite(*original.context, original.device, std::move(request)).value_or(Rewritten{kInCallback});
    if (failure_ = copy.refusal; !failure_.empty()) return nullptr;
    const auto create =
        DeviceIsAtLeast(original.device, 2, 1)
            ? Driver().clCreateProgramWithIL
            : reinterpret_cast<decltype(&clCreateProgramWithIL)>(Driver().clGetExtensionFunctionAddressForPlatform(
                  original.context->limits.platform, "clCreateProgramWithILKHR"));
    cl_int error = CL_INVALID_OPERATION;
    cl_program handle =
        create ? create(original.context->Get(), copy.source.data(), copy.source.size(), &error) : nullptr;
    Built built = Compile(original, handle, error, copy.spirv_options);
    if (!built || !original.request.is_unit) return built;
    return Link(original, {built->Get()}, original.request.link_options.c_str());
  }

  Built Compile(const CheckedProgram& original, cl_program handle, cl_int error, const std::string& options) {
    if (handle)
      error = original.request.is_unit
                  ? Driver().clCompileProgram(handle, 1, &original.device, options.c_str(), 0, nullptr, nullptr,
                                              nullptr, nullptr)
                  : Driver().clBuildProgram(handle, 1, &original.device, options.c_str(), nullptr, nullptr);
    return Keep(original, handle, error);
  }

  Built Link(const CheckedProgram& original, const std::vector<cl_program>& parts, const char* options) {
    cl_int error = CL_SUCCESS;
    cl_program handle =
        Driver().clLinkProgram(original.context->Get(), 1, &original.device, options,
                               static_cast<cl_uint>(parts.size()), parts.data(), nullptr, nullptr, &error);
    return Keep(original, handle, error);
  }

  Built Keep(const CheckedProgram& original, cl_program handle, cl_int error) {
    auto program = std::make_unique<OwnedProgram>(handle);
    if (error == CL_SUCCESS) return program;
    failure_ = DescribeFailure(handle, original.device, error);
    return nullptr;
  }

  const Recipe& recipe_;
  std::string& failure_;
};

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
  program = CopyBuilder(this->recipe, failure).Copy(original);
  if (program) ++context->attached.Get<ProgramCount>();
}

Variant::~Variant() {
  if (program) --context->attached.Get<ProgramCount>();
}

}  // namespace clsan::kernels
