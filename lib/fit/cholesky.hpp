#pragma once

#include <limits>

#include "fit/matrix.hpp"

namespace fedreco::fit {

/// The Cholesky factorisation without square roots, A = L D L^T. L has ones on its diagonal.
template <class T, int N>
class Cholesky {
 public:
  /// Factors the rows and columns for which `wanted(i)` holds. The other rows get the weight 0, which removes
  /// them from every solution. So does a row whose pivot is not positive after rounding.
  template <class Wanted>
  FEDRECO_INLINE void factor(const Symmetric<T, N>& matrix, Wanted wanted) {
    constexpr ScalarOf<T> least_pivot = 4 * std::numeric_limits<ScalarOf<T>>::epsilon();
    FEDRECO_UNROLL
    for (int i = 0; i < N; ++i) {
      Vector<T, N> scaled;  // Row i of L D.
      T pivot = matrix(i, i);
      FEDRECO_UNROLL
      for (int j = 0; j < i; ++j) scaled[j] = matrix(i, j);
      forward(scaled, 0, i);
      FEDRECO_UNROLL
      for (int j = 0; j < i; ++j) {
        factors_(i, j) = scaled[j] * weight(j);
        pivot = minus_product(pivot, scaled[j], factors_(i, j));
      }
      const T floor = wanted(i) ? matrix(i, i) * least_pivot : splat<T>(std::numeric_limits<ScalarOf<T>>::infinity());
      const T inverse = splat<T>(1) / pivot;
      factors_(i, i) = pivot > floor ? inverse : T{};
    }
  }

  FEDRECO_INLINE void factor(const Symmetric<T, N>& matrix) {
    factor(matrix, [](int) { return true; });
  }

  /// Returns 1 / D(i, i).
  [[nodiscard]] FEDRECO_INLINE T weight(int i) const { return factors_(i, i); }
  [[nodiscard]] FEDRECO_INLINE T lower(int row, int column) const { return factors_(row, column); }

  /// Returns whether the whole matrix was positive definite.
  [[nodiscard]] FEDRECO_INLINE MaskOf<T> is_whole() const {
    T least = weight(0);
    FEDRECO_UNROLL
    for (int i = 1; i < N; ++i) least = lanes::min(least, weight(i));
    return least > T{};
  }

  /// Multiplies the elements from `first` up to `end` by the inverse of L. The elements before `first` are taken as 0.
  FEDRECO_INLINE void forward(Vector<T, N>& values, int first = 0, int end = N) const {
    FEDRECO_UNROLL
    for (int k = first; k < end; ++k) {
      FEDRECO_UNROLL
      for (int i = k + 1; i < end; ++i) values[i] = minus_product(values[i], factors_(i, k), values[k]);
    }
  }

  /// Multiplies by the inverse of the matrix.
  FEDRECO_INLINE void solve(Vector<T, N>& values) const {
    forward(values);
    FEDRECO_UNROLL
    for (int i = 0; i < N; ++i) values[i] *= weight(i);
    FEDRECO_UNROLL
    for (int k = N - 1; k > 0; --k) {
      FEDRECO_UNROLL
      for (int i = k - 1; i >= 0; --i) values[i] = minus_product(values[i], factors_(k, i), values[k]);
    }
  }

 private:
  Symmetric<T, N> factors_;
};

}  // namespace fedreco::fit
