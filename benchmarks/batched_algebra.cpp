// Compares lib/fit with Kokkos Kernels' batched routines, on the one step of the fits that those routines could do:
// building the normal equations from the covariance's factors and the pulses. Both work on a SIMD vector of channels.

#include <KokkosBatched_Gemm_Decl.hpp>
#include <KokkosBatched_Trsm_Decl.hpp>
#include <KokkosBatched_Vector.hpp>

#include "ecal/multifit.hpp"
#include "rounds.hpp"

namespace fedreco::benchmark {
namespace {

constexpr int size = ecal::sample_count;
constexpr int repeats = 20'000;

template <class Lanes>
struct Batched {
  using Real = lanes::ScalarOf<Lanes>;
  using Packed = KokkosBatched::Vector<KokkosBatched::SIMD<Real>, lanes::width_of<Lanes>>;
  template <int Columns>
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): a View's fixed extents
  using Matrix = Kokkos::View<Packed[size][Columns], Kokkos::HostSpace, Kokkos::MemoryUnmanaged>;

  std::array<Packed, std::size_t{size} * size> lower;
  std::array<Packed, std::size_t{size} * (size + 1)> pulses;  ///< The last column is the data.
  std::array<Packed, std::size_t{size} * (size + 1)> equations;

  template <class Algorithm>
  __attribute__((noinline)) void run() {
    using namespace KokkosBatched;
    auto copy = pulses;
    const Matrix<size + 1> whitened(copy.data());
    SerialTrsm<Side::Left, Uplo::Lower, Trans::NoTranspose, Diag::NonUnit, Algorithm>::invoke(
        Real{1}, Matrix<size>(lower.data()), whitened);
    SerialGemm<Trans::Transpose, Trans::NoTranspose, Algorithm>::invoke(
        Real{1}, Kokkos::subview(whitened, Kokkos::ALL, std::pair(0, size)), whitened, Real{0},
        Matrix<size + 1>(equations.data()));
    asm volatile("" : : : "memory");
  }
};

template <class Lanes>
struct Own {
  ecal::Multifit<Lanes> state{};
  fit::Cholesky<Lanes, size> factors{};
  fit::NormalEquations<Lanes, size> equations{};

  __attribute__((noinline)) void run() {
    fit::make_normal_equations(typename ecal::Multifit<Lanes>::Model{state, true, nullptr}, factors, equations);
    asm volatile("" : : : "memory");
  }
};

template <class Function>
double nanoseconds_for(Function function) {
  const Stopwatch watch;
  for (int i = 0; i < repeats; ++i) function();
  return 1e9 * watch.seconds() / repeats;
}

template <class Lanes>
bool compare_in(const char* precision, int rounds) {
  const ecal::Constants shape(ecal::Constant::templates);
  const ecal::Constants correlation(ecal::Constant::correlations);
  Own<Lanes> own;
  Batched<Lanes> batched{};
  fit::Symmetric<Lanes, size> covariance{};
  for (int i = 0; i < ecal::template_length; ++i) own.state.shape[i] = fit::splat<Lanes>(shape.of(0)[i]);
  for (int i = 0; i < size; ++i) {
    own.state.measured[i] = fit::splat<Lanes>(i);
    batched.pulses[i * (size + 1) + size] = static_cast<float>(i);
    for (int j = 0; j <= i; ++j) covariance(i, j) = fit::splat<Lanes>(correlation.of(0)[i - j]);
    for (int pulse = 0; pulse < size; ++pulse)
      batched.pulses[i * (size + 1) + pulse] = pulse <= i + 2 ? shape.of(0)[i + 2 - pulse] : 0.0F;
  }
  own.factors.factor(covariance);
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j <= i; ++j)
      batched.lower[i * size + j] = (i == j ? 1 : own.factors.lower(i, j)[0]) / std::sqrt(own.factors.weight(j)[0]);
  }

  Rounds figures;
  for (int round = 0; round < rounds; ++round) {
    const double theirs =
        std::min(nanoseconds_for([&] { batched.template run<KokkosBatched::Algo::Level3::Blocked>(); }),
                 nanoseconds_for([&] { batched.template run<KokkosBatched::Algo::Level3::Unblocked>(); }));
    const double ours = nanoseconds_for([&] { own.run(); });
    figures.add("Kokkos Kernels' Trsm and Gemm, the faster algorithm, ns", theirs);
    figures.add("lib/fit, ns", ours);
    figures.add("Kokkos Kernels' time divided by lib/fit's", theirs / ours);
  }
  fmt::print("The multifit's normal equations for {} channels in {}\n", lanes::width_of<Lanes>, precision);
  figures.print();
  return std::abs(batched.equations[5 * (size + 1) + size][0] / own.equations.vector[5][0] - 1) < 1e-4F;
}

}  // namespace

bool run_batched_algebra(int rounds) {
  // The few channels that float cannot fit are fitted again in double.
  return compare_in<lanes::Floats>("float", rounds) && compare_in<lanes::Doubles>("double", rounds);
}

}  // namespace fedreco::benchmark
