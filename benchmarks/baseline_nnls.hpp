#pragma once

// GCC 12 warns of the undefined vectors in its own AVX-512 intrinsics, which Eigen calls.
#if !defined(__clang__)
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

#include <Eigen/Cholesky>
#include <array>
#include <numeric>

namespace fedreco::baseline {

/// Lawson and Hanson's method as the fits' specifications give it. The free set and x carry over between calls.
template <class Real, int N>
class WarmNnls {
 public:
  using Matrix = Eigen::Matrix<Real, N, N>;
  using Vector = Eigen::Matrix<Real, N, 1>;

  Vector x = Vector::Zero();

  WarmNnls() { std::iota(order_.begin(), order_.end(), 0); }

  /// The threshold on the gradient is multiplied by `growth` every `period` rounds.
  void solve(const Matrix& matrix, const Vector& vector, int period, Real growth) {
    auto threshold = static_cast<Real>(1e-11);
    int last_place = -1;
    Real last_gradient = 0;
    for (int round = 0; round < 500; ++round) {
      if (round > 0 || free_ == 0) {
        if (free_ == N) return;
        const Vector gradient = vector - matrix * x;
        int place = free_;
        for (int i = free_ + 1; i < N; ++i) place = gradient[order_[i]] > gradient[order_[place]] ? i : place;
        const Real largest = gradient[order_[place]];
        if (largest < threshold || (place == last_place && largest == last_gradient)) return;
        last_place = place;
        last_gradient = largest;
        std::swap(order_[free_++], order_[place]);
      }
      while (free_ > 0 && !move_towards(solve_free<N>(matrix, vector))) continue;
      if (round % period == period - 1) threshold *= growth;
    }
  }

 private:
  /// Solves for the free elements, with fixed-size matrices of exactly that size.
  template <int Size>
  [[nodiscard]] Vector solve_free(const Matrix& matrix, const Vector& vector) const {
    if constexpr (Size > 1) {
      if (free_ < Size) return solve_free<Size - 1>(matrix, vector);
    }
    Eigen::Matrix<Real, Size, Size> own;
    Eigen::Matrix<Real, Size, 1> right;
    for (int j = 0; j < Size; ++j) {
      right[j] = vector[order_[j]];
      for (int i = 0; i < Size; ++i) own(i, j) = matrix(order_[i], order_[j]);
    }
    Vector z = Vector::Zero();
    z.template head<Size>() = own.llt().solve(right);
    return z;
  }

  /// Moves x towards z, and returns true if x reaches z. If an element reaches 0 first, that element becomes bound.
  bool move_towards(const Vector& z) {
    int blocking = -1;
    Real share = 1;
    for (int i = 0; i < free_; ++i) {
      if (z[i] > 0) continue;
      const Real own = x[order_[i]] > 0 ? x[order_[i]] / (x[order_[i]] - z[i]) : 0;
      if (blocking >= 0 && own >= share) continue;
      share = own;
      blocking = i;
    }
    for (int i = 0; i < free_; ++i) x[order_[i]] = blocking < 0 ? z[i] : x[order_[i]] + share * (z[i] - x[order_[i]]);
    if (blocking < 0) return true;
    x[order_[blocking]] = 0;
    std::swap(order_[blocking], order_[--free_]);
    return false;
  }

  std::array<int, N> order_{};  ///< The free elements come first.
  int free_ = 0;
};

}  // namespace fedreco::baseline
