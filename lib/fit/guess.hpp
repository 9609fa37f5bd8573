#pragma once

// A starting point for solve_non_negative. Only the signs of its elements matter. They change the number of rounds, and
// change the solution only through rounding errors. SIMD lanes and the threads of a warp wait for their slowest solve,
// so a good guess saves time.

#include "fit/nnls.hpp"

namespace fedreco::fit {

struct GuessPlan {
  int first;  ///< Each sweep begins at this element, and moves outwards.
  int sweeps;
  bool has_lookalikes;  ///< Whether column 1 of the matrix is nearly a sum of the columns 0 and 2.
};

/// Steps along one element at a time barely move weight between element 1 and the elements 0 and 2, if those can stand
/// in for it. This takes the best step in that direction, which usually brings one of the three to 0.
template <class T, int N>
FEDRECO_INLINE void choose_among_lookalikes(const Symmetric<T, N>& matrix, const Vector<T, N>& gradient,
                                            Vector<T, N>& x) {
  const T scale = splat<T>(1) / minus_product(matrix(0, 0) * matrix(2, 2), matrix(2, 0), matrix(2, 0));
  const T of_first = minus_product(matrix(1, 0) * matrix(2, 2), matrix(2, 1), matrix(2, 0)) * scale;
  const T of_third = minus_product(matrix(2, 1) * matrix(0, 0), matrix(1, 0), matrix(2, 0)) * scale;
  const auto along = [&](T first, T second, T third) {
    return minus_product(minus_product(second, of_first, first), of_third, third);
  };
  const T curvature = lanes::max(along(matrix(1, 0), matrix(1, 1), matrix(2, 1)), matrix(1, 1) * splat<T>(1e-6F));
  const T first_room = x[0] / of_first;
  const T third_room = x[2] / of_third;
  const T best = along(gradient[0], gradient[1], gradient[2]) / curvature;
  const T step = lanes::max(lanes::min(best, lanes::min(first_room, third_room)), -x[1]);
  x[0] = (first_room - step) * of_first;
  x[1] += step;
  x[2] = (third_room - step) * of_third;
}

/// Coordinate descent from 0, with over-relaxation.
template <class T, int N>
FEDRECO_INLINE void guess_non_negative(const NormalEquations<T, N>& equations, GuessPlan plan, Vector<T, N>& x) {
  constexpr float relaxation = 1.2F;
  Vector<T, N> gradient = equations.vector;
  Vector<T, N> inverse;
  FEDRECO_UNROLL
  for (int i = 0; i < N; ++i) {
    x[i] = T{};
    inverse[i] = splat<T>(relaxation) / lanes::max(equations.matrix(i, i), splat<T>(1e-30F));
  }
  FEDRECO_ROLLED
  for (int sweep = 0; sweep < plan.sweeps; ++sweep) {
    FEDRECO_UNROLL
    for (int turn = 0; turn < 16; ++turn) {
      const int i = turn % 2 == 0 ? plan.first + turn / 2 : plan.first - (turn + 1) / 2;
      if (i < 0 || i >= N) continue;
      const T step = lanes::max(gradient[i] * inverse[i], -x[i]);
      x[i] += step;
      FEDRECO_UNROLL
      for (int j = 0; j < N; ++j) gradient[j] = minus_product(gradient[j], equations.matrix(i, j), step);
    }
  }
  if (plan.has_lookalikes) choose_among_lookalikes(equations.matrix, gradient, x);
}

}  // namespace fedreco::fit
