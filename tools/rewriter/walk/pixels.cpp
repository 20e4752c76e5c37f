#include "checks/kernels/fault_buffer_layout.h"
#include "images.h"
#include "support/text.h"
#include "types.h"
#include "value_layout.h"
#include "walk/access_walk.h"

namespace clsan::rewriter {

std::string AccessWalk::SamplerMode(const clang::Expr& sampler) {
  const SamplerSource source = SamplerSource::Of(ast_, sampler);
  if (source.parameter) return Cat("(uint)", Shadow(*source.parameter), ".__readable");
  if (!source.mode) NoteGap("samplers that are not written with the language's names");
  return Cat(source.mode.value_or(0));
}

std::optional<std::string> AccessWalk::RewriteImageAccess(const clang::CallExpr& call) {
  const std::optional<ImageCall> parts = ImageCall::Of(call);
  if (!parts) {
    NoteGap("reads of mipmaps or of multisampled images");
    return std::nullopt;
  }
  const clang::Expr& image = *call.getArg(0);
  const Site site = AddSite(call, {.mode = parts->writes ? __clsan_writes : __clsan_reads});
  PixelAccess access{IdOf(site),
                     Origin(image),
                     parts->sampler ? SamplerMode(*parts->sampler) : Cat(int{__clsan_sampler_has_no_addressing}),
                     {"0", "0", "0"},
                     {"1", "1", "1"},
                     parts->coordinates->getType()->hasFloatingRepresentation(),
                     site.mode};
  std::string setup;
  std::vector<std::string> arguments;
  for (const clang::Expr* argument : call.arguments()) {
    arguments.push_back(argument->getType()->isOpenCLSpecificType() ? Text(*argument) : Hoist(*argument, setup));
    for (size_t i = 0; argument == parts->coordinates && i < parts->axes.size(); ++i) {
      access.coordinates[i] = argument->getType()->isVectorType() ? Cat(arguments.back(), ".s", i) : arguments.back();
      access.limits[i] = Cat("get_image_", parts->axes[i], "(", arguments[0], ")");
    }
  }
  const std::string test =
      Cat("if (", UnlessGhost(), AskEmitters(site, [&](const Emitter& emitter) { return emitter.AllowsPixel(access); }),
          ") ");
  const clang::QualType colour = call.getArg(call.getNumArgs() - 1)->getType();
  if (parts->writes && Detects(__clsan_detects_nan) && ContainsFloat(colour)) {
    result_.sites[site.number].may_store_nan = true;
    return Cat("({ ", setup, test, "{ __clsan_stores_nan(__clsan, ", access.site, ", ", access.region, ", 0, ",
               access.region, ".__start, 0, 0, 0, ", HasNan(*ScalarsOf(ast_, colour, arguments.back())), "); ",
               CallOf(call, arguments), "; } })");
  }
  if (parts->writes) return Cat("({ ", setup, test, CallOf(call, arguments), "; })");
  const std::string value = NewName();
  return Cat("({ ", setup, DeclareZero(ast_, call.getType(), value), test, value, " = ", CallOf(call, arguments), "; ",
             NoteGivenNan(call.getType(), value), value, "; })");
}

}  // namespace clsan::rewriter
