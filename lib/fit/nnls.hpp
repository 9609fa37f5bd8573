#pragma once

// Non-negative least squares from the normal equations, by block principal pivoting (Judice and Pires, 1994). The
// minimum is unique, so the result is the same as with Lawson and Hanson's method. This method needs half as many
// solves, and none of its steps depends on an index, so SIMD lanes and GPU threads run the same instructions. A lane
// that has finished only repeats its last solve.

#include "fit/cholesky.hpp"

namespace fedreco::fit {

/// The problem is to minimise x^T matrix x / 2 - vector^T x.
template <class T, int N>
struct NormalEquations {
  Symmetric<T, N> matrix;
  Vector<T, N> vector;

  /// Element i is positive if raising x[i] improves the fit.
  [[nodiscard]] FEDRECO_INLINE Vector<T, N> gradient(const Vector<T, N>& x) const {
    // A few sums at a time leave enough registers for x.
    constexpr int together = 4;
    Vector<T, N> sum;
    FEDRECO_UNROLL
    for (int first = 0; first < N; first += together) {
      FEDRECO_UNROLL
      for (int j = 0; j < N; ++j) {
        FEDRECO_UNROLL
        for (int i = first; i < first + together; ++i) {
          if (i < N) sum[i] = minus_product(j == 0 ? vector[i] : sum[i], matrix(i, j), x[j]);
        }
      }
    }
    return sum;
  }

  /// Keeps x[i] at 0.
  FEDRECO_INLINE void forbid(int i) { vector[i] = splat<T>(-1e30F); }
};

/// Returns a positive value if an element may have stayed at 0 only because of rounding errors.
template <class T, int N>
FEDRECO_INLINE T doubt_in(const NormalEquations<T, N>& equations, const Vector<T, N>& x, const Vector<T, N>& gradient) {
  const T rounding = splat<T>(16 * std::numeric_limits<ScalarOf<T>>::epsilon());
  T doubt{};
  FEDRECO_UNROLL
  for (int i = 0; i < N; ++i)
    doubt = lanes::max(x[i] > T{} ? T{} : plus_product(gradient[i], lanes::abs(equations.vector[i]), rounding), doubt);
  return doubt;
}

/// An element is either free, or bound to 0. At the start, the positive elements of x are free.
/// Returns the value of doubt_in for the solution.
template <class T, int N>
FEDRECO_INLINE T solve_non_negative(const NormalEquations<T, N>& equations, Vector<T, N>& x) {
  // Changing many elements at once can cycle. So later rounds change only the last wrong element, a rule that always
  // terminates (Murty, 1974). Rounding errors can cause cycles too. So after `exact_rounds` the gradient must exceed a
  // tolerance, and after `patient_rounds` the tolerance doubles in every round.
  constexpr int exact_rounds = 6;
  constexpr int block_rounds = 12;
  constexpr int patient_rounds = 40;
  constexpr int most_rounds = 100;
  ScalarOf<T> tolerance = 4 * std::numeric_limits<ScalarOf<T>>::epsilon();
  for (int round = 0;; ++round) {
    Cholesky<T, N> factors;
    const Vector<T, N> is_free = x;
    factors.factor(equations.matrix, [&](int i) { return is_free[i] > T{}; });
    x = equations.vector;
    factors.solve(x);

    const Vector<T, N> gradient = equations.gradient(x);
    Vector<T, N> excess = gradient;
    if (round >= exact_rounds) [[unlikely]] {
      if (round >= patient_rounds) tolerance *= 2;
      FEDRECO_UNROLL
      for (int i = 0; i < N; ++i)
        excess[i] = minus_product(gradient[i], lanes::abs(equations.vector[i]), splat<T>(tolerance));
    }
    // The pull is positive if a bound element should be freed, and 1 if a free element should be bound.
    const auto pull = [&](int i) { return is_free[i] > T{} ? (x[i] > T{} ? T{} : splat<T>(1)) : excess[i]; };
    T worst{};
    FEDRECO_UNROLL
    for (int i = 0; i < N; ++i) worst = lanes::max(pull(i), worst);
    if (!lanes::any(worst > T{})) return doubt_in(equations, x, gradient);

    if (round == most_rounds) {
      FEDRECO_UNROLL
      for (int i = 0; i < N; ++i) x[i] = lanes::max(x[i], T{});
      return lanes::max(worst, doubt_in(equations, x, gradient));
    }
    if (round < block_rounds) {
      // Neighbouring pulses look alike, so a pulse is freed only if it gains at least as much as its neighbours.
      Vector<T, N> gain;
      FEDRECO_UNROLL
      for (int i = 0; i < N; ++i) {
        const T rise = is_free[i] > T{} ? T{} : lanes::max(excess[i], T{});
        gain[i] = rise * rise / equations.matrix(i, i);
      }
      FEDRECO_UNROLL
      for (int i = 0; i < N; ++i) {
        const T rival = lanes::max(i > 0 ? gain[i - 1] : T{}, i < N - 1 ? gain[i + 1] : T{});
        x[i] = is_free[i] > T{} ? x[i] : (rival > gain[i] ? T{} : excess[i]);
      }
    } else {
      T later{};
      FEDRECO_UNROLL
      for (int i = N - 1; i >= 0; --i) {
        const T own = lanes::max(pull(i), T{});
        x[i] = later == T{} ? (own == T{} ? is_free[i] : (is_free[i] > T{} ? T{} : own)) : is_free[i];
        later += own;
      }
    }
  }
}

}  // namespace fedreco::fit
