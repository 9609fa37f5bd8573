#pragma once

// A topological cluster as octets see it. A tile is eight of its hits that are no seeds, and are close to each other.
// Positions count from the first seed, so that floats resolve the last small steps of a cluster.

#include "calo/share.hpp"
#include "core/octet.hpp"

namespace fedreco::calo {

/// A Point for each lane.
struct Points {
  Octet x{};
  Octet y{};
  Octet z{};

  KOKKOS_FORCEINLINE_FUNCTION static Points splat(Point point) {
    return {octet::splat(point.x), octet::splat(point.y), octet::splat(point.z)};
  }

  KOKKOS_FORCEINLINE_FUNCTION Points operator-(Point other) const { return {x - other.x, y - other.y, z - other.z}; }
  KOKKOS_FORCEINLINE_FUNCTION Points operator-(const Points& other) const {
    return {x - other.x, y - other.y, z - other.z};
  }
  KOKKOS_FORCEINLINE_FUNCTION Points operator*(Octet factor) const { return {x * factor, y * factor, z * factor}; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Octet norm2() const { return lanes::fma(z, z, lanes::fma(y, y, x * x)); }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Point sum() const { return {octet::sum(x), octet::sum(y), octet::sum(z)}; }

  /// This plus a multiple of the other.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Points plus(Octet factor, const Points& other) const {
    return {lanes::fma(factor, other.x, x), lanes::fma(factor, other.y, y), lanes::fma(factor, other.z, z)};
  }

  KOKKOS_FORCEINLINE_FUNCTION static Points load(const Eight* from) {
    return {octet::load(from[0]), octet::load(from[1]), octet::load(from[2])};
  }
  KOKKOS_FORCEINLINE_FUNCTION void store(Eight* to) const {
    octet::store(to[0], x);
    octet::store(to[1], y);
    octet::store(to[2], z);
  }
};

/// The lanes after the last hit repeat it, and get no share.
struct Tile {
  std::array<Eight, 3> position;
  std::array<Eight, 4> detail;  ///< See CellPosition.
  Eight energy;
  Eight time;
  Eight over_cutoff;  ///< The energy, in units of that from which a hit has a weight in a plain position.
  Eight least_total;  ///< A hit with a smaller total goes to no cluster.
  /// The sum of what all clusters expect in the hit, in the even and in the odd pass. It is infinite if the hit goes to
  /// no cluster.
  std::array<Eight, 2> total;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Points points() const { return Points::load(position.data()); }
};

/// Equally long lists of floats. An octet takes eight items of a list at a time, and its lanes may run past the end.
class Lists {
 public:
  /// A CPU loads and stores whole octets, so its lists are padded by up to this many items.
  static constexpr int padding = on_gpu ? 0 : 8;

  KOKKOS_FUNCTION Lists(float* memory, int size) : values_(memory), stride_(on_gpu ? size : (size + 7) & ~7) {}

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION const float* operator[](int list) const { return values_ + list * stride_; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION float at(int list, int i) const { return values_[list * stride_ + i]; }
  KOKKOS_FORCEINLINE_FUNCTION void set(int list, int i, float value) const {
    if (octet::lane() == 0) values_[list * stride_ + i] = value;
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Octet eight(int list, int first) const {
    return lanes::floats_at<Octet>(values_ + list * stride_ +
                                   (on_gpu ? lanes::min(first + octet::lane(), stride_ - 1) : first));
  }
  KOKKOS_FORCEINLINE_FUNCTION void set_eight(int list, int first, Octet values) const {
    if (!on_gpu || first + octet::lane() < stride_) octet::store(values_ + list * stride_ + first, values);
  }

  // The same for three lists, which hold x, y and z.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Point point(int list, int i) const {
    return {at(list, i), at(list + 1, i), at(list + 2, i)};
  }
  KOKKOS_FORCEINLINE_FUNCTION void set(int list, int i, Point point) const {
    set(list, i, point.x);
    set(list + 1, i, point.y);
    set(list + 2, i, point.z);
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Points points(int list, int first) const {
    return {eight(list, first), eight(list + 1, first), eight(list + 2, first)};
  }
  KOKKOS_FORCEINLINE_FUNCTION void set_eight(int list, int first, const Points& points) const {
    set_eight(list, first, points.x);
    set_eight(list + 1, first, points.y);
    set_eight(list + 2, first, points.z);
  }

 private:
  float* values_;
  int stride_;
};

/// The lists over the clusters.
namespace of_cluster {
inline constexpr int seed = 0;
inline constexpr int seed_energy = 3;
inline constexpr int seed_weight = 4;
/// In the HCAL, how far the last pass has moved a cluster that is not alone.
inline constexpr int step = 5;
/// In the ECAL, the final position from the seed, and the pass for which it was last computed.
inline constexpr int shift = 5;
inline constexpr int shift_pass = 8;
/// The position after a pass, and the logarithm of the energy. A pass needs those from before and after it, and the
/// test for the end those from one pass earlier.
constexpr int centre(int pass) { return 9 + 4 * (pass % 3); }

/// The close neighbours of the seed, which give the position if there are other seeds. Each has its position, and then
/// the lists below.
constexpr int neighbour(int i, bool is_ecal) { return 21 + i * (is_ecal ? 5 : 6); }
inline constexpr int total_at = 3;   ///< Where its total is, as an integer that counts floats from the first tile's.
inline constexpr int least_log = 4;  ///< It has a weight if the logarithm of its fraction is above this.
inline constexpr int last_log =
    5;  ///< Only in the HCAL: that logarithm in the last pass, or the least if that is more.

inline constexpr int lists = neighbour(most_neighbours, true);
}  // namespace of_cluster

/// The lists over the tiles.
namespace of_tile {
inline constexpr int low = 0;  ///< Two corners of the box around its hits.
inline constexpr int high = 3;
/// A little less than its least total in a pass. It decides which clusters are near enough to count.
constexpr int assumed_total(int pass) { return 6 + pass % 2; }
inline constexpr int lists = 8;
}  // namespace of_tile

/// The memory in which a crew works on a topological cluster.
struct Bench {
  std::span<Tile> tiles;
  Lists boxes;
  Lists clusters;
  std::span<Eight> energies;  ///< What each lane of the tiles has given each cluster in this pass.
  std::span<Eight> expected;  ///< What each cluster near a tile expects in its hits.
  std::int32_t* near;         ///< Which clusters these are.
};

}  // namespace fedreco::calo
