#pragma once

#include <array>
#include <optional>
#include <span>

namespace fedreco::fit {

inline constexpr int correlation_lags = 10;
using CorrelationRoot = std::array<std::array<float, correlation_lags>, correlation_lags>;

/// Returns the Cholesky factor of the correlation matrix, which turns independent noise into correlated samples.
/// `by_lag[k]` is the correlation of two samples that are k apart. Returns nothing if the matrix is not positive
/// definite.
std::optional<CorrelationRoot> root_of_correlation(std::span<const float> by_lag);

}  // namespace fedreco::fit
