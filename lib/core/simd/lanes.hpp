#pragma once

// SIMD on a CPU. The types are the compiler's vector extensions, because Kokkos SIMD 4.7 has no bitwise operators on
// 32-bit AVX2 lanes. Arithmetic, comparisons and `mask ? a : b` are written as for scalars, so one template serves both
// the lane schedule and a GPU thread. Results do not depend on the number of lanes.

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <utility>

#include "core/device.hpp"

// A build may set FEDRECO_LANES to get that many lanes in portable code. A file that starts by defining
// FEDRECO_EIGHT_LANES gets eight lanes on every CPU.
#if defined(__CUDACC__) || defined(__HIP__)
#define FEDRECO_LANES 1
#elif defined(FEDRECO_EIGHT_LANES) && (defined(FEDRECO_LANES) || !defined(__AVX2__))
#undef FEDRECO_LANES
#define FEDRECO_LANES 8
#pragma GCC diagnostic ignored "-Wpsabi"
#elif defined(FEDRECO_LANES)
#elif defined(__AVX512F__) && !defined(FEDRECO_EIGHT_LANES)
#define FEDRECO_LANES 16
#define FEDRECO_AVX512
#elif defined(__AVX2__)
#define FEDRECO_LANES 8
#define FEDRECO_AVX2
#else
#define FEDRECO_LANES 4
#endif

#if defined(FEDRECO_AVX512) || defined(FEDRECO_AVX2)
#include <immintrin.h>
#endif

// The tests link files of several widths into one program: the tag keeps their inline functions apart.
#define FEDRECO_PASTE(first, second) first##second
#define FEDRECO_TAG(kind, lanes) FEDRECO_PASTE(kind, lanes)
#if defined(FEDRECO_AVX512) || defined(FEDRECO_AVX2)
#define FEDRECO_LANES_TAG FEDRECO_TAG(avx_, FEDRECO_LANES)
#else
#define FEDRECO_LANES_TAG FEDRECO_TAG(portable_, FEDRECO_LANES)
#endif

namespace fedreco::lanes {
inline namespace FEDRECO_LANES_TAG {

inline constexpr int width = FEDRECO_LANES;
inline constexpr unsigned all = (1U << width) - 1;

using Ints = std::int32_t __attribute__((vector_size(4 * width)));
using Floats = float __attribute__((vector_size(4 * width)));

#if defined(FEDRECO_AVX512)
inline constexpr const char* instruction_set = "AVX-512";
#elif defined(FEDRECO_AVX2)
inline constexpr const char* instruction_set = "AVX2";
#else
inline constexpr const char* instruction_set = "portable";
#endif

inline Ints broadcast(std::int32_t value) { return Ints{} + value; }

/// first, first + 1, ...
inline Ints count_from(std::int32_t first) {
  Ints steps{};
  for (int lane = 0; lane < width; ++lane) steps[lane] = lane;
  return steps + first;
}

template <class T>
T read(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

inline Ints load(const void* from) { return read<Ints>(from); }

inline void store(void* to, Ints values) { std::memcpy(to, &values, sizeof values); }

/// Unlike `store`, this tells the compiler that only floats change.
inline void store_floats(float* to, Floats values) {
  using Unaligned = float __attribute__((vector_size(sizeof(Floats)), aligned(4)));
  *reinterpret_cast<Unaligned*>(to) = values;
}

/// Bit i is set where lane i of a comparison's result is true.
inline unsigned bits(Ints mask) {
#if defined(FEDRECO_AVX512)
  return _mm512_test_epi32_mask(__m512i(mask), __m512i(mask));
#elif defined(FEDRECO_AVX2)
  return static_cast<unsigned>(_mm256_movemask_ps(__m256(mask)));
#else
  unsigned set = 0;
  for (int lane = 0; lane < width; ++lane) set |= (mask[lane] != 0 ? 1U : 0U) << lane;
  return set;
#endif
}

/// The first `count` values, then zeros. Nothing beyond them is read.
inline Ints load_first(const std::int32_t* from, int count) {
#if defined(FEDRECO_AVX512)
  return Ints(_mm512_maskz_loadu_epi32(static_cast<__mmask16>(bits(count_from(0) < count)), from));
#elif defined(FEDRECO_AVX2)
  return Ints(_mm256_maskload_epi32(from, __m256i(count_from(0) < count)));
#else
  Ints values{};
  for (int lane = 0; lane < width && lane < count; ++lane) values[lane] = from[lane];
  return values;
#endif
}

/// values[index modulo width]
inline Ints permute(Ints values, Ints index) {
#if defined(FEDRECO_AVX512)
  return Ints(_mm512_maskz_permutexvar_epi32(all, __m512i(index), __m512i(values)));
#elif defined(FEDRECO_AVX2)
  return Ints(_mm256_permutevar8x32_epi32(__m256i(values), __m256i(index)));
#else
  Ints picked{};
  for (int lane = 0; lane < width; ++lane) picked[lane] = values[index[lane] & (width - 1)];
  return picked;
#endif
}

template <auto Pick, int... Lane>
Ints shuffle(Ints first, Ints second, std::integer_sequence<int, Lane...> /*lanes*/) {
#if defined(FEDRECO_AVX512) || defined(FEDRECO_AVX2)
  return __builtin_shufflevector(first, second, Pick(Lane)...);
#else
  Ints picked{};
  for (const int lane : {Lane...}) picked[lane] = (Pick(lane) < width ? first : second)[Pick(lane) & (width - 1)];
  return picked;
#endif
}

/// Lane i of the result is lane Pick(i) of `first` and `second` end to end. The compiler finds the instructions.
template <auto Pick>
Ints shuffle(Ints first, Ints second) {
  return shuffle<Pick>(first, second, std::make_integer_sequence<int, width>());
}

/// `get(lane)` in each lane. T may be a scalar.
template <class T, class Get, int... Lane>
FEDRECO_DEVICE inline __attribute__((always_inline)) T from_lanes(Get get,
                                                                  std::integer_sequence<int, Lane...> /*lanes*/) {
  return T{get(Lane)...};
}

/// The 32 bits that start at each table[index]; for narrower entries, the following ones come with them. Plain loads
/// beat the gather instruction, which is microcoded on many processors.
template <class T>
Ints fetch(const T* table, const std::int32_t* indices) {
  const auto at = [&](int lane) { return read<std::int32_t>(table + indices[lane]); };
#if defined(FEDRECO_AVX512) || defined(FEDRECO_AVX2)
  return from_lanes<Ints>(at, std::make_integer_sequence<int, width>());
#else
  Ints values{};
  for (int lane = 0; lane < width; ++lane) values[lane] = at(lane);
  return values;
#endif
}

/// The 64 bits at each `address(lane)`, as a vector of their low halves and one of their high halves.
template <class Address>
inline __attribute__((always_inline)) std::array<Ints, 2> fetch_pairs(Address address) {
#if defined(FEDRECO_AVX512) || defined(FEDRECO_AVX2)
  using Pairs = std::int64_t __attribute__((vector_size(sizeof(Ints))));
  // Two of each four lanes go into each vector, so that no shuffle crosses 128 bits.
  const auto half = [&](int first) __attribute__((always_inline)) {
    const auto at = [&](int pair) { return read<std::int64_t>(address(pair / 2 * 4 + first + pair % 2)); };
    return Ints(from_lanes<Pairs>(at, std::make_integer_sequence<int, width / 2>()));
  };
  const Ints first = half(0);
  const Ints second = half(2);
  return {shuffle<[](int lane) { return lane / 2 % 2 * width + lane / 4 * 4 + lane % 2 * 2; }>(first, second),
          shuffle<[](int lane) { return lane / 2 % 2 * width + lane / 4 * 4 + lane % 2 * 2 + 1; }>(first, second)};
#else
  std::array<Ints, 2> halves{};
  for (int lane = 0; lane < width; ++lane) {
    const auto pair = read<std::array<std::int32_t, 2> >(address(lane));
    halves[0][lane] = pair[0];
    halves[1][lane] = pair[1];
  }
  return halves;
#endif
}

/// The same for the 64 bits that start at each table[index].
template <class T>
inline __attribute__((always_inline)) std::array<Ints, 2> fetch_pairs(const T* table, const std::int32_t* indices) {
  return fetch_pairs([&](int lane) { return table + indices[lane]; });
}

/// Lane i of the result is lane i XOR Flip.
template <int Flip>
Ints swap_lanes(Ints values) {
  return shuffle<[](int lane) { return lane ^ Flip; }>(values, values);
}

/// Each lane gets the sum of itself and the lanes before it.
template <int Step = 1>
Ints running_sum(Ints values) {
  if constexpr (Step < width) {
    return running_sum<2 * Step>(values + shuffle<[](int lane) { return width + lane - Step; }>(Ints{}, values));
  } else {
    return values;
  }
}

/// a >= b, as unsigned numbers.
inline Ints at_least_unsigned(Ints a, Ints b) {
  using Unsigned = std::uint32_t __attribute__((vector_size(sizeof(Ints))));
  return Unsigned(a) >= Unsigned(b);
}

/// The larger of each pair of unsigned bytes.
inline Ints max_bytes(Ints a, Ints b) {
  using Parts = std::uint8_t __attribute__((vector_size(sizeof(Ints))));
  return Ints(Parts(a) > Parts(b) ? Parts(a) : Parts(b));
}

inline std::int32_t max_bytes(std::int32_t a, std::int32_t b) {
  using Words = std::int32_t __attribute__((vector_size(16)));
  using Parts = std::uint8_t __attribute__((vector_size(16)));
  const Words first = {a, 0, 0, 0};
  const Words second = {b, 0, 0, 0};
  return Words(Parts(first) > Parts(second) ? Parts(first) : Parts(second))[0];
}

/// Moves the lanes named in `chosen` to the front, in order. The other lanes are unspecified.
inline Ints compress(Ints values, unsigned chosen) {
#if defined(FEDRECO_AVX512)
  return Ints(_mm512_maskz_compress_epi32(static_cast<__mmask16>(chosen), __m512i(values)));
#elif defined(FEDRECO_AVX2)
  static constexpr auto orders = [] {
    std::array<std::uint64_t, all + 1> table{};
    for (unsigned set = 0; set <= all; ++set) {
      for (int lane = width - 1; lane >= 0; --lane) {
        if ((set >> lane & 1U) != 0) table[set] = table[set] << 8U | static_cast<unsigned>(lane);
      }
    }
    return table;
  }();
  return permute(values, Ints(_mm256_cvtepu8_epi32(_mm_cvtsi64_si128(static_cast<long long>(orders[chosen])))));
#else
  Ints packed{};
  for (int lane = 0, next = 0; lane < width; ++lane) {
    packed[next] = values[lane];
    next += static_cast<int>(chosen >> lane & 1U);
  }
  return packed;
#endif
}

/// The opposite of compress: gives the first values to the lanes named in `chosen`. The other lanes get `rest`.
inline Ints expand(Ints values, unsigned chosen, Ints rest) {
#if defined(FEDRECO_AVX512)
  return Ints(_mm512_mask_expand_epi32(__m512i(rest), static_cast<__mmask16>(chosen), __m512i(values)));
#elif defined(FEDRECO_AVX2)
  static constexpr auto sources = [] {
    std::array<std::array<std::int8_t, width>, all + 1> table{};
    for (unsigned set = 0; set <= all; ++set) {
      for (int lane = 0, next = 0; lane < width; ++lane)
        table[set][lane] = static_cast<std::int8_t>((set >> lane & 1U) != 0 ? next++ : -1);
    }
    return table;
  }();
  const auto source = Ints(_mm256_cvtepi8_epi32(_mm_loadu_si64(&sources[chosen])));
  return source < 0 ? rest : permute(values, source);
#else
  for (int lane = 0, next = 0; lane < width; ++lane) {
    if ((chosen >> lane & 1U) != 0) rest[lane] = values[next++];
  }
  return rest;
#endif
}

/// Stores the chosen lanes at list[size], where a whole vector must fit, and returns the new size.
inline int append(std::int32_t* list, int size, Ints values, unsigned chosen) {
  store(list + size, compress(values, chosen));
  return size + std::popcount(chosen);
}

/// Asks the CPU to load memory that will be needed soon into its cache.
template <class T>
void prefetch(std::span<T> values) {
  constexpr std::size_t cache_line = 64;
  const std::span<const std::byte> bytes = std::as_bytes(values);
  for (std::size_t at = 0; at < bytes.size(); at += cache_line) __builtin_prefetch(&bytes[at], 0, 2);
  asm volatile("");  // Or GCC finds the function pure, and drops the call.
}

/// Conversions, for templates that take scalars or lanes. Floats are truncated and must fit.
struct Convert {
  static Floats to_float(Ints values) { return __builtin_convertvector(values, Floats); }
  static Ints to_int(Floats values) { return __builtin_convertvector(values, Ints); }
};

}  // namespace FEDRECO_LANES_TAG
}  // namespace fedreco::lanes
