#pragma once

#include "runtime/driver.h"

// The ICD loader that the program uses, as the two adapters see it.
namespace clsan {

struct Loader {
  const void* base = nullptr;  // Of the library.
  cl_icd_dispatch exports{};
  // It loaded clsan as a layer too. The preloaded functions then pass calls straight on, so that each counts once.
  bool runs_our_layer = false;
};

// Null until the program has loaded one.
const Loader* FindLoader();

// The loader at `address` has started our layer. It is kept in memory from then on: clsan has objects of its own, and a
// last check to make, after a program has closed it.
void NoteLayerStarted(const void* address);

// The C library's own, whatever is preloaded.
void* RealDlsym(void* library, const char* name);

}  // namespace clsan
