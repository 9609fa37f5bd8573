#pragma once

#include <cstdint>

#include "core/collection.hpp"

namespace fedreco::pixel {

/// Sorted by module, then column, then row.
struct Digis : Collection {
  static constexpr const char* name = "pixel/digis";
  DeviceView<std::uint16_t> module = column<std::uint16_t>("module");
  DeviceView<std::uint16_t> row = column<std::uint16_t>("row");
  DeviceView<std::uint16_t> col = column<std::uint16_t>("col");
  DeviceView<std::uint16_t> adc = column<std::uint16_t>("adc", "ADC");
  DeviceView<std::uint16_t> electrons = column<std::uint16_t>("electrons", "electrons");
  DeviceView<std::int32_t> cluster = column<std::int32_t>("cluster");
};

/// Sorted by module, then by lowest pixel. A cluster's lowest pixel is the one in the lowest row of its lowest column.
struct Clusters : Collection {
  static constexpr const char* name = "pixel/clusters";
  DeviceView<std::uint16_t> module = column<std::uint16_t>("module");
  DeviceView<std::uint32_t> size = column<std::uint32_t>("size", "pixels");
  DeviceView<std::uint32_t> charge = column<std::uint32_t>("charge", "electrons");
  DeviceView<std::uint16_t> min_row = column<std::uint16_t>("min_row");
  DeviceView<std::uint16_t> max_row = column<std::uint16_t>("max_row");
  DeviceView<std::uint16_t> min_col = column<std::uint16_t>("min_col");
  DeviceView<std::uint16_t> max_col = column<std::uint16_t>("max_col");
};

/// The modules that have a calibrated digi before duplicates are dropped and the charge cut is applied.
struct Modules : Collection {
  static constexpr const char* name = "pixel/modules";
  DeviceView<std::uint16_t> module = column<std::uint16_t>("module");
  DeviceView<std::int32_t> first_cluster = column<std::int32_t>("first_cluster");
  DeviceView<std::uint32_t> n_clusters = column<std::uint32_t>("n_clusters");
  DeviceView<std::uint32_t> n_duplicates = column<std::uint32_t>("n_duplicates");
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
  DeviceView<const EdgeCharges> edges;  ///< By cluster, if they were asked for.
};

inline constexpr const char* errors_name = "pixel/errors";

}  // namespace fedreco::pixel
