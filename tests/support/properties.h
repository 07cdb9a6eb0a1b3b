#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <rapidcheck/detail/TestListenerAdapter.h>

#include <sstream>

namespace gcsink::test {

// The seed is fixed, so that a failure can be repeated.
void check_property(const auto& property) {
  const rc::detail::TestParams parameters{.seed = 20240101, .maxSuccess = 300};
  rc::detail::TestListenerAdapter silent;
  const auto result =
      rc::detail::checkTestable(property, rc::detail::TestMetadata(), parameters, silent);
  std::ostringstream report;
  rc::detail::printResultMessage(result, report);
  EXPECT_TRUE(result.template is<rc::detail::SuccessResult>()) << report.str();
}

}  // namespace gcsink::test
