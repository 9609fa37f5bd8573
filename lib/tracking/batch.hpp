#pragma once

// The physics is written for a type Float: one float on a GPU thread, or a SIMD vector of floats on a CPU.
// Both give the same bits.

#include <type_traits>

#include "core/simd/logarithm.hpp"
#include "core/simd/rows.hpp"

namespace fedreco::tracking {

using lanes::from_lanes;
using lanes::in_lane;
using lanes::IntOf;
using lanes::splat;
using lanes::to_float;
using lanes::to_int;
using lanes::width_of;

template <class T>
inline constexpr bool is_scalar = std::is_arithmetic_v<T>;

/// The array with the same layout as a struct that holds only Floats.
template <template <class> class Record, class Float>
using ValuesOf = std::array<Float, sizeof(Record<float>) / sizeof(float)>;

/// Loads into each lane the record that starts at `start(lane)`. A record's size is a multiple of four floats.
template <template <class> class Record, class Float, class Start>
FEDRECO_DEVICE Record<Float> gather_records(Start start) {
  const auto rows = from_lanes<lanes::RowsOf<Float>>(start, std::make_integer_sequence<int, width_of<Float>>());
  Record<Float> record;
  for (int first = 0; first < static_cast<int>(ValuesOf<Record, Float>().size()); first += 4) {
    const std::array<Float, 4> four = lanes::gather_four<Float>(rows, first);
    __builtin_memcpy(reinterpret_cast<char*>(&record) + first * sizeof(Float), &four, sizeof four);
  }
  return record;
}

template <class Mask, class T>
FEDRECO_DEVICE T plus_one_if(Mask mask, T value) {
  return mask ? value + 1 : value;
}

/// A logical AND that always evaluates both sides. On a GPU, the branch in && costs more than it saves.
template <class Mask>
FEDRECO_DEVICE Mask both(Mask a, Mask b) {
  return static_cast<Mask>(a & b);
}

template <class T>
FEDRECO_DEVICE T square(T value) {
  return value * value;
}

}  // namespace fedreco::tracking
