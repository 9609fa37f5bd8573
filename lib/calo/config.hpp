#pragma once

#include "core/keys.hpp"

namespace fedreco::calo {

struct Config {
  bool join_depths = true;
  float least_tower_et = 0.3F;  ///< Towers count in the sums if their ET is above this.

  template <class Self, class Visit>
  static void for_each_key(Self& config, Visit visit) {
    visit("calo.join_depths", config.join_depths);
    visit("calo.least_tower_et", within(config.least_tower_et, 0, 1000));
  }
};

}  // namespace fedreco::calo
