#pragma once

#include <optional>

#include "guards/pattern.h"
#include "objects/records.h"
#include "support/function_ref.h"

// The program gets a sub-buffer of a padded parent, and must not be able to tell.
namespace clsan::guards {

// Makes the buffer that `memory` describes, with bands, and sets `memory.guard`. Returns null if it must be a plain
// one; the driver then also decides whether the request is an error.
cl_mem CreatePaddedBuffer(const Ref<Memory>& memory, const void* host_pointer);

// The same for SVM or USM, whose `allocation` it sets too. `copy_name` is the extension's function that copies it, or
// null for core SVM. `allocate` takes a size.
void* AllocatePadded(const Ref<Memory>& memory, size_t alignment, const char* copy_name,
                     FunctionRef<void*(size_t)> allocate);

// Whether launches on it are checked by running them on a padded copy.
bool CanHaveStandIn(const Memory& memory);

// A plain buffer over the same bytes as a padded one, for a driver that refuses an image over a sub-buffer. Null on
// failure.
cl_mem CreateAlias(const Memory& buffer);

// For maps that take in the bands.
std::optional<Layout> LayoutOf(const Memory& root);
bool IsArmed(Lock& lock, const Memory& root);
// The host has had a pointer next to the bands; `unwatched` if what it did with that was not checked.
void SuspectHost(Lock& lock, const Memory& root, bool unwatched);
void Disarm(Lock& lock, const Memory& root);

// Counts a new buffer, SVM or USM as guarded, or else lists it with the reason.
void CountBuffer(Lock& lock, const Memory& memory);

// Moves SVM that is about to lose its bands from the one to the other.
void CountAsUnderBuffer(Lock& lock, const Memory& svm);

// Sub-buffers cannot nest, so that of a padded buffer is cut from the hidden parent.
cl_mem CreateSiblingBuffer(const Memory& buffer, cl_mem_flags flags, const cl_buffer_region& region, cl_int* error);

// The object whose destruction stands for the padded buffer's: the parent outlives the buffer's siblings too.
cl_mem HiddenParent(const Memory& buffer);

// What a command must name to reach the hidden parent's bytes, and where the buffer or sub-buffer begins among them.
cl_mem PaddedTarget(const Memory& memory);
size_t OriginInHiddenParent(const Memory& memory);

// The device memory that a live handle of this object pins.
uint64_t PinnedBytes(const Memory& memory);

// Corrects the driver's answer to clGetMemObjectInfo, given in `value`, where padding would show in it.
void HidePadding(const Memory& memory, cl_mem_info name, void* value);

// How many references the hidden objects add to a context, in a driver that counts each memory object.
size_t HiddenBuffers(Lock& lock, const Context& context);

}  // namespace clsan::guards
