#pragma once

#include <cstdint>

#include "core/collection.hpp"

namespace fedreco::pixel {

/// By module, column and row.
struct Digis : Collection {
  static constexpr const char* name = "pixel/digis";
  std::span<std::uint16_t> module = column<std::uint16_t>("module");
  std::span<std::uint16_t> row = column<std::uint16_t>("row");
  std::span<std::uint16_t> col = column<std::uint16_t>("col");
  std::span<std::uint16_t> adc = column<std::uint16_t>("adc", "ADC");
  std::span<std::uint16_t> electrons = column<std::uint16_t>("electrons", "electrons");
  std::span<std::int32_t> cluster = column<std::int32_t>("cluster");
};

/// By module, then lowest pixel: that with the least column and, within it, the least row.
struct Clusters : Collection {
  static constexpr const char* name = "pixel/clusters";
  std::span<std::uint16_t> module = column<std::uint16_t>("module");
  std::span<std::uint32_t> size = column<std::uint32_t>("size", "pixels");
  std::span<std::uint32_t> charge = column<std::uint32_t>("charge", "electrons");
  std::span<std::uint16_t> min_row = column<std::uint16_t>("min_row");
  std::span<std::uint16_t> max_row = column<std::uint16_t>("max_row");
  std::span<std::uint16_t> min_col = column<std::uint16_t>("min_col");
  std::span<std::uint16_t> max_col = column<std::uint16_t>("max_col");
};

/// The modules that have a calibrated digi, before duplicates and the charge cut take theirs.
struct Modules : Collection {
  static constexpr const char* name = "pixel/modules";
  std::span<std::uint16_t> module = column<std::uint16_t>("module");
  std::span<std::int32_t> first_cluster = column<std::int32_t>("first_cluster");
  std::span<std::uint32_t> n_clusters = column<std::uint32_t>("n_clusters");
  std::span<std::uint32_t> n_duplicates = column<std::uint32_t>("n_duplicates");
};

/// A cluster's charge in its outermost rows and columns.
struct alignas(16) EdgeCharges {
  std::int32_t min_row;
  std::int32_t max_row;
  std::int32_t min_col;
  std::int32_t max_col;
};

/// What clustering makes besides clusters and modules.
struct Extras {
  bool digis = false;
  bool edges = false;
};

struct FoundClusters {
  Clusters clusters;
  std::span<const EdgeCharges> edges;  ///< By cluster, if they were asked for.
};

inline constexpr const char* errors_name = "pixel/errors";

}  // namespace fedreco::pixel
