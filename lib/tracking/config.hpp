#pragma once

#include "core/keys.hpp"

namespace fedreco::tracking {

struct Config {
  template <class Self, class Visit>
  static void for_each_key(Self& /*config*/, Visit /*visit*/) {}
};

}  // namespace fedreco::tracking
