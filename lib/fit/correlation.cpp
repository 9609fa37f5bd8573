#include "fit/correlation.hpp"

#include "fit/cholesky.hpp"

namespace fedreco::fit {

std::optional<CorrelationRoot> root_of_correlation(std::span<const float> by_lag) {
  Symmetric<double, correlation_lags> matrix{};
  for (int i = 0; i < correlation_lags; ++i) {
    for (int j = 0; j <= i; ++j) matrix(i, j) = by_lag[i - j];
  }
  Cholesky<double, correlation_lags> factors{};
  factors.factor(matrix);
  if (!factors.is_whole()) return std::nullopt;
  CorrelationRoot root{};
  for (int i = 0; i < correlation_lags; ++i) {
    for (int j = 0; j <= i; ++j) {
      root[i][j] = static_cast<float>((i == j ? 1 : factors.lower(i, j)) / std::sqrt(factors.weight(j)));
    }
  }
  return root;
}

}  // namespace fedreco::fit
