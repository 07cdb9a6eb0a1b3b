#pragma once

#include <set>
#include <string>

#include "support/gcs/fake_gcs.h"
#include "support/gcs/http_server.h"

namespace gcsink::test {

// The token endpoints and the metadata server. For one thread at a time.
class TokenService {
 public:
  // Step::unknown for a request that is not for this service.
  [[nodiscard]] static Step step_of(const FakeRequest& request);
  HttpResponse answer(const FakeRequest& request);

  [[nodiscard]] bool accepts(const FakeRequest& request) const;
  void revoke_all() { valid_.clear(); }

 private:
  std::string issue(const std::string& label);

  std::map<std::string, int> issued_;
  std::set<std::string> valid_;
};

}  // namespace gcsink::test
