#pragma once

#include <numbers>

#include "core/simd/logarithm.hpp"
#include "hcal/config.hpp"

namespace fedreco::hcal {

/// The delay of a pulse of that many fC, in ns.
template <class T>
FEDRECO_DEVICE T time_slew(T charge, const Settings& settings) {
  const T logarithm = lanes::log2(lanes::max(charge, lanes::splat<T>(1.0F)));
  const T delay = lanes::fma(logarithm, lanes::splat<T>(settings.slew[1] * std::numbers::ln2_v<float>),
                             lanes::splat<T>(settings.slew[0]));
  return lanes::min(lanes::max(delay, T{}), lanes::splat<T>(settings.slew[2]));
}

}  // namespace fedreco::hcal
