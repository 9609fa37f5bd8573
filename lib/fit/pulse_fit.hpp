#pragma once

#include "fit/guess.hpp"

namespace fedreco::fit {

template <class T>
struct PassResult {
  T chi2;
  T in_time_weight;    ///< The in-time pulse's diagonal element of the normal matrix.
  T doubt;             ///< See doubt_in.
  MaskOf<T> is_sound;  ///< The covariance was positive definite, and chi2 is finite.
};

/// Builds the normal equations of the amplitudes. A Model has as many pulses as samples, and these members:
///
///     first_sample(pulse)    the pulse's first sample; a later pulse must not start earlier
///     end_sample(pulse)      one past the pulse's last sample
///     shape(pulse, sample)   the height of a pulse of amplitude 1, for a sample in that range
///     data(sample)           the measured value
template <class T, int N, class Model>
FEDRECO_INLINE void make_normal_equations(const Model& model, const Cholesky<T, N>& covariance,
                                          NormalEquations<T, N>& equations) {
  std::array<Vector<T, N>, N> whitened;
  Vector<T, N> data;
  FEDRECO_UNROLL
  for (int i = 0; i < N; ++i) data[i] = model.data(i);
  covariance.forward(data);
  FEDRECO_UNROLL
  for (int pulse = 0; pulse < N; ++pulse) {
    const int first = Model::first_sample(pulse);
    Vector<T, N> own;
    FEDRECO_UNROLL
    for (int i = first; i < N; ++i) own[i] = i < Model::end_sample(pulse) ? model.shape(pulse, i) : T{};
    covariance.forward(own, first);
    FEDRECO_UNROLL
    for (int i = first; i < N; ++i) {
      whitened[pulse][i] = own[i];
      own[i] *= covariance.weight(i);
    }
    Vector<T, N> products;
    T with_data{};
    FEDRECO_UNROLL
    for (int i = first; i < N; ++i) {
      with_data = plus_product(with_data, own[i], data[i]);
      FEDRECO_UNROLL
      for (int other = 0; other <= pulse; ++other) {
        products[other] =
            i == first ? own[i] * whitened[other][i] : plus_product(products[other], own[i], whitened[other][i]);
      }
    }
    equations.vector[pulse] = with_data;
    FEDRECO_UNROLL
    for (int other = 0; other <= pulse; ++other) equations.matrix(pulse, other) = products[other];
  }
}

/// Returns the data minus the fitted pulses.
template <class T, int N, class Model>
FEDRECO_INLINE Vector<T, N> residuals(const Model& model, const Vector<T, N>& amplitudes) {
  Vector<T, N> rest;
  FEDRECO_UNROLL
  for (int i = 0; i < N; ++i) rest[i] = model.data(i);
  FEDRECO_UNROLL
  for (int pulse = 0; pulse < N; ++pulse) {
    const int end = Model::end_sample(pulse);
    FEDRECO_UNROLL
    for (int i = Model::first_sample(pulse); i < end; ++i) {
      rest[i] = minus_product(rest[i], model.shape(pulse, i), amplitudes[pulse]);
    }
  }
  return rest;
}

/// Runs one pass of a pulse fit. It finds the best non-negative amplitudes, given the samples' covariance matrix
/// `covariance(amplitudes)`. Each pass but the first starts from the amplitudes of the pass before. The model needs
/// these members too:
///
///     constrain(equations)               may fix some amplitudes at 0
///     in_time                            the index of the pulse of interest
///     guess_plan()                       see guess_non_negative
///     keeps_factors                      false if a GPU thread has too few registers to keep the covariance's factors
///     forget()                           if keeps_factors is false, frees the registers of values that can be reloaded
template <class T, int N, class Model, class Covariance>
FEDRECO_INLINE PassResult<T> fit_pulses(const Model& model, Covariance covariance, bool is_first,
                                        Vector<T, N>& amplitudes) {
  const Vector<T, N> before = amplitudes;
  Cholesky<T, N> factors;
  factors.factor(covariance(before));
  NormalEquations<T, N> equations;
  make_normal_equations(model, factors, equations);
  model.constrain(equations);
  if (is_first) guess_non_negative(equations, Model::guess_plan(), amplitudes);
  const T doubt = solve_non_negative(equations, amplitudes);

  if constexpr (!Model::keeps_factors) {
    model.forget();
    Vector<T, N> again = before;
    FEDRECO_UNROLL
    for (int i = 0; i < N; ++i) forget(again[i]);
    factors.factor(covariance(again));
  }
  Vector<T, N> rest = residuals<T, N>(model, amplitudes);
  factors.forward(rest);
  T chi2{};
  FEDRECO_UNROLL
  for (int i = 0; i < N; ++i) chi2 = plus_product(chi2, rest[i] * factors.weight(i), rest[i]);
  return {chi2, equations.matrix(Model::in_time, Model::in_time), doubt, factors.is_whole() && lanes::is_finite(chi2)};
}

}  // namespace fedreco::fit
