// Kernel checks on images.

#include <cstdio>
#include <string>

#include "scenarios/harness/app.h"

namespace clsan::test {
namespace {

constexpr const char* kOn = "kernel_checks=1";

void WriteOutsideImage(bool buggy) {
  App app;
  const Owned image = app.Image(8, 4);
  const Owned kernel = app.Kernel("k",
                                  "void put(write_only image2d_t to, int y) { write_imageui(to, (int2)(7, y), 1); }\n"
                                  "kernel void k(write_only image2d_t to, int y) { put(to, y); }");
  app.Launch(kernel, {}, image, buggy ? 4 : 3);
  app.Finish();
}
SCENARIO(WriteOutsideImage).Options(kOn).Finds("out-of-bounds-write", "pixel (7, 4), outside an image of 8 x 4");

// Evaluates `read` for x in [0, width), on an image of 8 x 4 that holds sevens.
void ReadRow(const App& app, const std::string& read, size_t width, cl_addressing_mode addressing = CL_ADDRESS_CLAMP) {
  const Owned image = app.Image(8, 4);
  const cl_uint colour[] = {7, 7, 7, 7};
  const size_t origin[] = {0, 0, 0};
  const size_t region[] = {8, 4, 1};
  Check(clEnqueueFillImage(app.queue, image, colour, origin, region, 0, nullptr, nullptr));
  const Owned sampler(clCreateSampler(app.context, CL_FALSE, addressing, CL_FILTER_NEAREST, nullptr));
  const std::string source =
      "constant sampler_t none = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;\n"
      "constant sampler_t unit = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;\n"
      "constant sampler_t edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;\n"
      "kernel void k(read_only image2d_t in, sampler_t given, global uchar* out) {\n"
      "  int x = get_global_id(0);\n  out[x] = " +
      read + ".x;\n}";
  const Owned out = app.Buffer(width);
  app.Launch(app.Kernel("k", source.c_str()), {.global = width}, image, sampler, out);
  for (const unsigned char value : app.Read(out, width)) std::printf("%d ", value);
}

void ExpectReadBesideTheImage(Scenario& scenario) {
  scenario.Options(kOn).Finds("out-of-bounds-read", "read pixel (8, 3), outside an image of 8 x 4");
}

void ImageReadWithoutSampler(bool buggy) { ReadRow(App(), "read_imageui(in, (int2)(x, 3))", 8 + buggy); }
SCENARIO(ImageReadWithoutSampler).Also(ExpectReadBesideTheImage);

void ImageReadWithoutAddressing(bool buggy) {
  ReadRow(App(), buggy ? "read_imageui(in, none, (int2)(x, 3))" : "read_imageui(in, edge, (int2)(x, 3))", 9);
}
SCENARIO(ImageReadWithoutAddressing).Also(ExpectReadBesideTheImage);

void ImageReadThroughSamplerArgument(bool buggy) {
  ReadRow(App(), "read_imageui(in, given, (int2)(x, 3))", 9, buggy ? CL_ADDRESS_NONE : CL_ADDRESS_CLAMP_TO_EDGE);
}
SCENARIO(ImageReadThroughSamplerArgument).Also(ExpectReadBesideTheImage);

void ImageReadAtNormalizedCoordinates(bool buggy) {
  ReadRow(App(), "read_imageui(in, unit, (float2)((x + 0.5f) / 8, 0.99999994f))", 8 + buggy);
}
SCENARIO(ImageReadAtNormalizedCoordinates).Also(ExpectReadBesideTheImage);

}  // namespace
}  // namespace clsan::test
