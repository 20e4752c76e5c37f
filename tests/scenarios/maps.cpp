// What the host does with a map, and what commands do meanwhile.

#include <cstring>
#include "scenarios/harness/app.h"

namespace clsan::test {
namespace {

void MapNeverUnmapped(bool buggy) {
  App app;
  Owned buffer = app.Filled(100);
  NextLineIs("created");
  void* mapped = app.Map(buffer, CL_MAP_READ, 0, 100);
  if (!buggy) app.Unmap(buffer, mapped);
}
SCENARIO(MapNeverUnmapped).Finds("leak", "1 mapping (for reading)").With("/keeps/0/object", "buffer");

void UnmappedTwice(bool buggy) {
  App app;
  Owned buffer = app.Filled(100);
  void* mapped = app.Map(buffer, CL_MAP_READ, 0, 100);
  app.Unmap(buffer, buggy ? mapped : app.Map(buffer, CL_MAP_READ, 0, 100));
  Require(clEnqueueUnmapMemObject(app.queue, buffer, mapped, 0, nullptr, nullptr) ==
          (buggy ? CL_INVALID_VALUE : CL_SUCCESS));
}
SCENARIO(UnmappedTwice).Finds("over-release", "clEnqueueUnmapMemObject on a 100-byte mapping");

void LaunchWritesWhatIsMappedForReading(bool buggy) {
  App app;
  Owned first = app.Filled(100);
  Owned second = app.Filled(100);
  NextLineIs("mapped");
  void* mapped = app.Map(first, CL_MAP_READ, 0, 100);
  app.Launch(app.Kernel("copy"), {.global = 100}, buggy ? second : first, buggy ? first : second);
  app.Unmap(first, mapped);
}
SCENARIO(LaunchWritesWhatIsMappedForReading)
    .Finds("use-while-mapped", "kernel \"copy\" writes a 100-byte buffer while it is mapped for reading");

void ParentReadWhileItsSubBufferIsMapped(bool buggy) {
  App app;
  Owned parent = app.Filled(8192);
  Owned low = App::SubBuffer(parent, 0, 4096);
  Owned high = App::SubBuffer(parent, 4096, 4096);
  void* mapped = app.Map(low, CL_MAP_WRITE, 0, 4096);
  app.Zero(high, 0, 8);
  app.Read(buggy ? parent : high, 8);
  app.Unmap(low, mapped);
}
SCENARIO(ParentReadWhileItsSubBufferIsMapped).Finds("use-while-mapped", "while the overlapping sub-buffer is mapped");

void LaunchHeldBackUntilTheUnmap() {
  App app;
  Owned other = app.Queue();
  Owned buffer = app.Filled(100);
  Owned gate = app.UserEvent();
  void* mapped = app.Map(buffer, CL_MAP_WRITE, 0, 100);
  app.Zero(buffer, 0, 100, {.queue = other, .after = gate});
  Check(clEnqueueUnmapMemObject(app.queue, buffer, mapped, 0, nullptr, nullptr));
  app.Finish();
  Check(clSetUserEventStatus(gate, CL_COMPLETE));
  Check(clFinish(other));
}
SCENARIO(LaunchHeldBackUntilTheUnmap);

void WriteThroughMap(cl_map_flags flags, size_t offset, size_t size, int first, size_t count) {
  App app;
  Owned buffer = app.Filled(8192);
  app.Zero(buffer, 0, 1);
  unsigned char* mapped = app.Map(buffer, flags, offset, size);
  std::memset(mapped + first, 9, count);
  app.Unmap(buffer, mapped);
  app.Zero(buffer, 0, 2);
  Require(app.Read(buffer, 8192)[offset + size - 1] == 9);
}

void HostPastAWholeMap(bool buggy) { WriteThroughMap(CL_MAP_WRITE, 0, 8192, buggy ? -1 : 0, buggy ? 8196 : 8192); }
SCENARIO(HostPastAWholeMap)
    .Finds("out-of-bounds-write", "the host wrote 1 byte before the start and 3 bytes past the end");

void HostPastAMapThatInvalidates(bool buggy) {
  WriteThroughMap(CL_MAP_WRITE_INVALIDATE_REGION, 0, 8192, 0, buggy ? 8193 : 8192);
}
SCENARIO(HostPastAMapThatInvalidates).Finds("out-of-bounds-write", "the host wrote 1 byte past the end");

void HostPastAPartOfABuffer(bool buggy) {
  if (buggy) SkipUnless(!PlatformIs("rusticl"), "margins inside a buffer");
  WriteThroughMap(CL_MAP_WRITE, 2048, 1024, 0, buggy ? 1028 : 1024);
}
SCENARIO(HostPastAPartOfABuffer)
    .Finds("out-of-bounds-write", "4 bytes past the end of a 1024-byte map")
    .Prints("starts at byte 2048");

void HostPastANonBlockingMap(bool buggy) {
  App app;
  Owned buffer = app.Buffer(100, CL_MEM_ALLOC_HOST_PTR);
  void* mapped = clEnqueueMapBuffer(app.queue, buffer, CL_FALSE, CL_MAP_WRITE, 0, 100, 0, nullptr, nullptr, nullptr);
  app.Finish();
  std::memset(mapped, 0, buggy ? 101 : 100);
  app.Unmap(buffer, mapped);
}
SCENARIO(HostPastANonBlockingMap).Finds("out-of-bounds-write", "the host wrote 1 byte past the end");

void HostPastMappedSvm(bool buggy) {
  App app;
  void* pointer = app.SvmAlloc(100);
  Check(clEnqueueSVMMap(app.queue, CL_TRUE, CL_MAP_WRITE, pointer, 100, 0, nullptr, nullptr));
  std::memset(pointer, 0, buggy ? 101 : 100);
  Check(clEnqueueSVMUnmap(app.queue, pointer, 0, nullptr, nullptr));
  app.Launch(app.Kernel("zero"), {}, pointer, 0);
  app.Finish();
  clSVMFree(app.context, pointer);
}
SCENARIO(HostPastMappedSvm).Finds("out-of-bounds-write", "the host wrote 1 byte past the end");

void NeighbouringMapsOpenTogether() {
  App app;
  Owned buffer = app.Filled(3072);
  unsigned char* maps[3];
  for (size_t i = 0; i < 3; ++i) maps[i] = app.Map(buffer, i == 2 ? CL_MAP_READ : CL_MAP_WRITE, i * 1024, 1024);
  for (const int i : {1, 0}) {
    std::memset(maps[i], i + 5, 1024);
    app.Unmap(buffer, maps[i]);
  }
  app.Unmap(buffer, maps[2]);
  const std::vector<unsigned char> bytes = app.Read(buffer, 3072);
  Require(bytes[1023] == 5 && bytes[1024] == 6 && bytes[2047] == 6 && bytes[2048] == 1);
}
SCENARIO(NeighbouringMapsOpenTogether);

void HostWritesThroughAReadMap(bool buggy) {
  App app;
  Owned buffer = app.Filled(100);
  unsigned char* mapped = app.Map(buffer, CL_MAP_READ | (buggy ? 0 : CL_MAP_WRITE), 0, 100);
  mapped[42] = 0;
  app.Unmap(buffer, mapped);
}
SCENARIO(HostWritesThroughAReadMap).Finds("write-to-read-only", "through a CL_MAP_READ map").Prints("bytes 42..42");

}  // namespace
}  // namespace clsan::test
