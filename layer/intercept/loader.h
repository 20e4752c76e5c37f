#pragma once

#include <atomic>

#include "driver/driver.h"
#include "support/real_dlsym.h"

// The ICD loader that the program uses, as the two adapters see it.
namespace clsan {

struct Loader {
  const void* base = nullptr;  // Of the library.
  cl_icd_dispatch exports{};
  // The functions of a library that stands in for the loader and looks it up with dlsym. Calls go to these unchecked,
  // and are checked when they come out.
  cl_icd_dispatch wrapper{};
  // It loaded clsan as a layer too. The preloaded functions then pass calls straight on, so that each counts once.
  std::atomic<bool> runs_our_layer = false;
  bool global = false;  // In the program's own symbol scope.
};

// Null until the program has loaded one. Loads no driver: the program may yet set the variables that choose them.
const Loader* FindLoader();

// The same, for a call: `runs_our_layer` is now known.
const Loader* StartLoader();

// Code at `caller` has looked up `address` in a loader. Returns false if its calls are already checked on their way in.
bool NoteLookUp(const void* caller, const void* address);

bool IsInLoader(const void* address);
bool InSameLibrary(const void* a, const void* b);

// The loader at `address` has started our layer. It is kept in memory from then on: clsan has objects of its own, and a
// last check to make, after a program has closed it.
void NoteLayerStarted(const void* address);

// A loader is about to start the layer in `library`.
void NoteLayerLookUp(void* library);

// Preloaded, we also get the calls that another layer makes from one of its entry points to the other. Returns the
// function that such a call was meant for, or null if the call is for us.
void* DisplacedLayerFunction(const char* name);

}  // namespace clsan
