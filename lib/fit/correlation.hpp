#pragma once

#include <array>
#include <optional>
#include <span>

namespace fedreco::fit {

inline constexpr int correlation_lags = 10;
using CorrelationRoot = std::array<std::array<float, correlation_lags>, correlation_lags>;

/// The lower triangle that turns independent noise into samples with that correlation by lag. Nothing unless the
/// correlation is positive definite.
std::optional<CorrelationRoot> root_of_correlation(std::span<const float> by_lag);

}  // namespace fedreco::fit
