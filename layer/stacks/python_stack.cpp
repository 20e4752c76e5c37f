#include "stacks/python_stack.h"

#include <dlfcn.h>

#include <array>
#include <cstring>
#include <filesystem>

#include "support/hash.h"
#include "support/immortal.h"
#include "support/text.h"

namespace clsan {
namespace {

constexpr int kAbsent = -1;

// Offsets in CPython's structures on 64-bit Linux. They are fixed within a minor version.
struct Offsets {
  std::string_view version;
  int thread_frame;
  int c_frame_current;  // Where the thread points to a _PyCFrame first.
  int frame_previous, frame_code, frame_instruction, frame_owner;
  int code_instructions;  // Where the frame has a pointer into the code, and not an index.
  int instruction_bytes;  // Of such an index.
  int code_file, code_name, code_first_line;
};

// clang-format off
constexpr Offsets kVersions[] = {
    {"3.8.",  24, kAbsent, 24, 32, 104, kAbsent, kAbsent, 1, 104, 112, 40},
    {"3.9.",  24, kAbsent, 24, 32, 104, kAbsent, kAbsent, 1, 104, 112, 40},
    {"3.10.", 24, kAbsent, 24, 32,  96, kAbsent, kAbsent, 2, 104, 112, 40},
    {"3.11.", 56,       8, 48, 32,  56,      69,     184, 0, 112, 120, 72},
    {"3.12.", 56,       0,  8,  0,  56,      70,     192, 0, 112, 120, 68},
    {"3.13.", 72, kAbsent,  8,  0,  56,      70,     200, 0, 112, 120, 68},
    {"3.14.", 72, kAbsent,  8,  0,  56,      74,     208, 0, 112, 120, 68},
};
// clang-format on

constexpr int kObjectType = 8;
constexpr char kFirstShimOwner = 3;  // Frames that stand for a call from C.
constexpr uintptr_t kTagBits = 3;

template <class T = const char*>
T At(const char* object, int offset) {
  T value;
  std::memcpy(&value, object + offset, sizeof value);
  return value;
}

template <class T>
T* Find(const char* name) {
  void* address = dlsym(RTLD_DEFAULT, name);
  dlerror();
  return reinterpret_cast<T*>(address);
}

// None of these functions allocates or needs the GIL.
struct Python {
  Python() {
    if (!finalizing) finalizing = Find<int()>("_Py_IsFinalizing");
    if (!version || !thread || !main_interpreter || !first_thread || !finalizing || !line || !code_type) return;
    // Free-threaded builds, and older ones that trace references, have a longer object header.
    if (At(code_type, kObjectType) != Find<const char>("PyType_Type")) return;
    for (const Offsets& known : kVersions) {
      if (std::string_view(version()).starts_with(known.version)) offsets = &known;
    }
  }

  // A finalizing interpreter frees the state of every thread but the one that is at it.
  bool IsAlive(const char* state) const {
    if (!finalizing()) return true;
    const char* interpreter = main_interpreter();
    return interpreter && first_thread(interpreter) == state;
  }

  const char* (*version)() = Find<const char*()>("Py_GetVersion");
  const char* (*thread)() = Find<const char*()>("PyGILState_GetThisThreadState");
  const char* (*main_interpreter)() = Find<const char*()>("PyInterpreterState_Main");
  const char* (*first_thread)(const char*) = Find<const char*(const char*)>("PyInterpreterState_ThreadHead");
  int (*finalizing)() = Find<int()>("Py_IsFinalizing");
  int (*line)(const char*, int) = Find<int(const char*, int)>("PyCode_Addr2Line");
  ptrdiff_t (*length)(const char*) = Find<ptrdiff_t(const char*)>("PyUnicode_GetLength");
  char32_t (*character)(const char*, ptrdiff_t) = Find<char32_t(const char*, ptrdiff_t)>("PyUnicode_ReadChar");
  const char* code_type = Find<const char>("PyCode_Type");
  const Offsets* offsets = nullptr;
};

const Python& Interpreter() { return Immortal<Python>(); }

std::string Text(const char* string) {
  std::u32string characters;
  for (ptrdiff_t i = 0; i < Interpreter().length(string); ++i) {
    const char32_t character = Interpreter().character(string, i);
    characters +=
        character >= 0xD800 && character < 0xE000 ? U'\uFFFD' : character;  // A byte of a path that is not UTF-8.
  }
  return std::filesystem::path(characters).string();
}

}  // namespace

const void* PythonInterpreter() { return Interpreter().code_type; }

bool PythonIsUnknown() { return Interpreter().version && !Interpreter().offsets; }

size_t WalkPythonStack(std::span<PythonFrame> frames) {
  const Python& python = Interpreter();
  const char* thread = python.offsets ? python.thread() : nullptr;
  if (!thread || !python.IsAlive(thread)) return 0;
  const Offsets& at = *python.offsets;
  const char* frame = At(thread, at.thread_frame);
  if (frame && at.c_frame_current != kAbsent) frame = At(frame, at.c_frame_current);

  size_t count = 0;
  for (; frame && count < frames.size(); frame = At(frame, at.frame_previous)) {
    if (at.frame_owner != kAbsent && At<char>(frame, at.frame_owner) >= kFirstShimOwner) continue;
    const auto* code = reinterpret_cast<const char*>(At<uintptr_t>(frame, at.frame_code) & ~kTagBits);
    if (!code || At(code, kObjectType) != python.code_type) continue;
    // Since 3.13 a frame of no source stands behind each __init__, to check what that returns.
    if (At<int>(code, at.code_first_line) == 0 && At(code, at.code_file) == At(code, at.code_name)) continue;
    const int instruction = at.code_instructions == kAbsent
                                ? At<int>(frame, at.frame_instruction) * at.instruction_bytes
                                : static_cast<int>(At(frame, at.frame_instruction) - (code + at.code_instructions));
    const uint64_t names = Mix(At<uintptr_t>(code, at.code_file), At<uintptr_t>(code, at.code_name) * 3);
    frames[count++] = {
        code, instruction,
        Mix(Mix(names, reinterpret_cast<uintptr_t>(code)),
            uint64_t{At<uint32_t>(code, at.code_first_line)} << 32 | static_cast<uint32_t>(instruction))};
  }
  return count;
}

Frame DescribePythonFrame(const PythonFrame& frame) {
  const Offsets& at = *Interpreter().offsets;
  return {.module = kPythonModule,
          .function = Text(At(frame.code, at.code_name)),
          .file = Text(At(frame.code, at.code_file)),
          .line = static_cast<uint32_t>(std::max(0, Interpreter().line(frame.code, frame.instruction)))};
}

}  // namespace clsan
