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
    Vector<T, N> sum = vector;
    FEDRECO_UNROLL
    for (int j = 0; j < N; ++j) {
      FEDRECO_UNROLL
      for (int i = 0; i < N; ++i) sum[i] = minus_product(sum[i], matrix(i, j), x[j]);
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
  ScalarOf<T> tolerance = 0;
  for (int round = 0;; ++round) {
    Cholesky<T, N> factors;
    const Vector<T, N> is_free = x;
    factors.factor(equations.matrix, [&](int i) { return is_free[i] > T{}; });
    x = equations.vector;
    factors.solve(x);

    if (round == exact_rounds) tolerance = 4 * std::numeric_limits<ScalarOf<T>>::epsilon();
    if (round >= patient_rounds) tolerance *= 2;
    const Vector<T, N> gradient = equations.gradient(x);
    // The pull is positive if a bound element should be freed, -1 if a free element should be bound, and otherwise 0.
    Vector<T, N> pull;
    T worst{};
    FEDRECO_UNROLL
    for (int i = 0; i < N; ++i) {
      const T excess = minus_product(gradient[i], lanes::abs(equations.vector[i]), splat<T>(tolerance));
      pull[i] = is_free[i] > T{} ? (x[i] > T{} ? T{} : splat<T>(-1)) : lanes::max(excess, T{});
      worst = lanes::max(lanes::abs(pull[i]), worst);
    }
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
      for (int i = 0; i < N; ++i) gain[i] = pull[i] > T{} ? pull[i] * pull[i] / equations.matrix(i, i) : T{};
      FEDRECO_UNROLL
      for (int i = 0; i < N; ++i) {
        const T rival = lanes::max(i > 0 ? gain[i - 1] : T{}, i < N - 1 ? gain[i + 1] : T{});
        x[i] = pull[i] > T{} ? (gain[i] >= rival ? pull[i] : T{}) : x[i];
      }
    } else {
      T later{};
      FEDRECO_UNROLL
      for (int i = N - 1; i >= 0; --i) {
        x[i] = later == T{} ? (pull[i] == T{} ? is_free[i] : pull[i]) : is_free[i];
        later += lanes::abs(pull[i]);
      }
    }
  }
}

}  // namespace fedreco::fit
