#include "pixel/lanes/cluster.hpp"

namespace fedreco::pixel {

template void cluster_in_lanes(const ExecSpace&, const RawSource&, Clustering, const Staging&, Workspace&);

}  // namespace fedreco::pixel
