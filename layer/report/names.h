#pragma once

#include <string>
#include <string_view>

// C++ names as people can read them. Recordings, JSON and patterns keep the whole ones.
namespace clsan {

// Any other symbol comes back as it is, and so does one of over 1,024 characters. A SYCL kernel's symbol gives the type
// that the kernel is named after.
std::string Demangle(const std::string& symbol);

// Leaves out the innermost template arguments and parameters until the name fits on a line.
std::string Shorten(std::string_view name);

// For a label: without result and parameters, and with one scope. "Pool<float>::Take".
std::string BriefName(std::string_view function);

// Whether the function itself is, and not only its result or an argument.
bool IsInNamespace(std::string_view function, std::string_view prefix);

// Demangled and shortened.
std::string ReadableName(const std::string& symbol);

// For each symbol that stands in quotes.
std::string WithReadableNames(std::string_view text);

}  // namespace clsan
