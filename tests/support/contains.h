#pragma once

#include <gtest/gtest.h>

#include <string_view>

namespace clsan::test {

// In place of GoogleMock's HasSubstr, whose headers double the time to compile and lint a test.
inline testing::AssertionResult Contains(std::string_view text, std::string_view part) {
  const bool found = text.find(part) != std::string_view::npos;
  return testing::AssertionResult(found) << '"' << part << (found ? "\" is in:\n" : "\" is not in:\n") << text;
}

}  // namespace clsan::test
