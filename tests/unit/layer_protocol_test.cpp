// Plays the loader's part, with a fake dispatch table below the layer.

#include <CL/cl_layer.h>
#include <dlfcn.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstddef>
#include <cstdio>

#include "support/test_files.h"

namespace clsan::test {
namespace {

constexpr cl_uint kOurSlots = sizeof(cl_icd_dispatch) / sizeof(void*);
constexpr cl_uint kOpenCl10Slots = offsetof(cl_icd_dispatch, clSetEventCallback) / sizeof(void*);
constexpr cl_int kFakeAnswer = -12345;

template <class Function>
Function* Export(const char* name) {
  void* library = dlopen(LibraryPath().c_str(), RTLD_NOW);
  void* address = library ? dlsym(library, name) : nullptr;
  if (!address) throw std::runtime_error(dlerror());
  return reinterpret_cast<Function*>(address);
}

// The library starts once in a process and cannot be unloaded.
template <class Body>
void InOwnProcess(Body body) {
  std::fflush(stdout);
  const pid_t child = fork();
  if (child == 0) {
    EXPECT_NO_THROW(body());
    std::fflush(stdout);
    _exit(testing::Test::HasFailure() ? 1 : 0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

cl_int FakeFunction() { return kFakeAnswer; }

// It ends at an unreadable page, so that reading a slot too many crashes.
const cl_icd_dispatch* FakeTable(cl_uint slots) {
  const auto page = static_cast<size_t>(getpagesize());
  auto* pages = static_cast<char*>(mmap(nullptr, 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mprotect(pages, page, PROT_READ | PROT_WRITE);
  void** table = reinterpret_cast<void**>(pages + page) - slots;
  std::fill_n(table, slots, reinterpret_cast<void*>(&FakeFunction));
  return reinterpret_cast<const cl_icd_dispatch*>(table);
}

class LayerProtocol : public testing::TestWithParam<int> {
 protected:
  static cl_int Init(cl_uint slots, const cl_icd_dispatch* below, cl_uint* slots_out, const cl_icd_dispatch** table) {
    if (GetParam() == 1) return Export<decltype(clInitLayer)>("clInitLayer")(slots, below, slots_out, table);
    using Second = cl_int(cl_uint, const cl_icd_dispatch*, cl_uint*, const cl_icd_dispatch**, const cl_properties*);
    const cl_properties none[] = {0};
    return Export<Second>("clInitLayerWithProperties")(slots, below, slots_out, table, none);
  }

  static void ExpectWorksAbove(cl_uint slots_below) {
    InOwnProcess([&] {
      cl_uint slots = 0;
      const cl_icd_dispatch* table = nullptr;
      ASSERT_EQ(Init(slots_below, FakeTable(slots_below), &slots, &table), CL_SUCCESS);
      ASSERT_EQ(slots, std::min(slots_below, kOurSlots));
      EXPECT_NE(reinterpret_cast<void*>(table->clUnloadCompiler), reinterpret_cast<void*>(&FakeFunction));
      EXPECT_EQ(table->clUnloadCompiler(), kFakeAnswer);
      EXPECT_EQ(table->clSetContextDestructorCallback != nullptr, slots_below >= kOurSlots);
      if (GetParam() == 2) {
        EXPECT_EQ(Export<cl_int()>("clDeinitLayer")(), CL_SUCCESS);
      }
    });
  }
};

TEST_P(LayerProtocol, TableOfOurLength) { ExpectWorksAbove(kOurSlots); }
TEST_P(LayerProtocol, ShorterTable) { ExpectWorksAbove(kOpenCl10Slots); }
TEST_P(LayerProtocol, LongerTable) { ExpectWorksAbove(kOurSlots + 40); }

TEST_P(LayerProtocol, RefusesNullArguments) {
  InOwnProcess([] {
    cl_uint slots = 0;
    const cl_icd_dispatch* table = nullptr;
    EXPECT_EQ(Init(kOurSlots, nullptr, &slots, &table), CL_INVALID_VALUE);
    EXPECT_EQ(Init(kOurSlots, FakeTable(kOurSlots), nullptr, &table), CL_INVALID_VALUE);
    EXPECT_EQ(Init(kOurSlots, FakeTable(kOurSlots), &slots, nullptr), CL_INVALID_VALUE);
  });
}

INSTANTIATE_TEST_SUITE_P(Generation, LayerProtocol, testing::Values(1, 2));

TEST(LayerInfo, GivesVersionAndName) {
  InOwnProcess([] {
    const auto ask = Export<decltype(clGetLayerInfo)>("clGetLayerInfo");
    cl_layer_api_version version = 0;
    EXPECT_EQ(ask(CL_LAYER_API_VERSION, sizeof version, &version, nullptr), CL_SUCCESS);
    EXPECT_EQ(version, cl_layer_api_version{CL_LAYER_API_VERSION_100});
    size_t size = 0;
    ASSERT_EQ(ask(CL_LAYER_NAME, 0, nullptr, &size), CL_SUCCESS);
    std::vector<char> name(size);
    EXPECT_EQ(ask(CL_LAYER_NAME, size - 1, name.data(), nullptr), CL_INVALID_VALUE);
    ASSERT_EQ(ask(CL_LAYER_NAME, size, name.data(), nullptr), CL_SUCCESS);
    EXPECT_STREQ(name.data(), "clsan " CLSAN_VERSION);
    EXPECT_EQ(ask(0, 0, nullptr, &size), CL_INVALID_VALUE);
  });
}

}  // namespace
}  // namespace clsan::test
