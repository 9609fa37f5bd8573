#pragma once

#include <map>

#include "io/foreign/conddb/archive.hpp"
#include "tracking/conditions.hpp"

namespace fedreco::pixel {

/// CMS tabulates the position error of a cluster by the track's direction and the cluster's charge. Like CMS's trigger,
/// this takes one value for each module: that of a track from the centre of the detector.
class HitErrors {
 public:
  static const io::conddb::PayloadType& payload_type();

  /// The payload must outlive this. It may be null. Throws InputError if its tables are damaged.
  explicit HitErrors(const Table* payload);

  /// The module must have its frame. Without a payload, it gets the usual errors of its place in the detector.
  [[nodiscard]] std::array<float, 6> of(const Layout& layout, int index, const tracking::Module& module) const;

  using Row = std::array<float, 32>;
  struct ErrorTable {
    std::span<const float> header;
    std::vector<Row> y_rows;
    std::vector<std::vector<Row>> x_groups;
  };

 private:
  std::map<float, ErrorTable> tables_;  ///< By id, which the payload stores as a float.
  std::map<std::uint32_t, float> table_of_detid_;
};

}  // namespace fedreco::pixel
