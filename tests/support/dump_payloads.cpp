// Decodes every payload of a CondDB file into an HDF5 file, with a group for each hash, for the tests in Python.
// usage: fedreco_dump_payloads FILE.db OUTPUT.h5

#include <cstdio>
#include <set>

#include "io/foreign/conddb/database.hpp"
#include "io/hdf5/hdf5.hpp"
#include "support/payload_types.hpp"

namespace fedreco {
namespace {

using namespace io::conddb;

/// fedreco does not use these types. Their real payloads test the reader, and the ECAL's container.
std::vector<PayloadType> other_types() {
  const auto container = [](const char* item_name, const char* members) {
    const Type items = vector_of(class_of({{members, u32}}));
    return PayloadType{std::string("EcalCondObjectContainer<") + item_name + ">",
                       {class_of({{"eb", class_of({{"items", items}})}, {"ee", class_of({{"items", items}})}})}};
  };
  return {{"SiPixelVCal", {class_of({{"map", map_of(u32, class_of({{"slope offset", f32}}))}})}},
          {"EcalTPGOddWeightIdMap", {class_of({{"map", map_of(u32, class_of({{"w0 w1 w2 w3 w4", u32}}))}})}},
          container("EcalTPGPedestal", "mean12 mean6 mean1"),
          container("EcalTPGLinearizationConstant", "mult12 mult6 mult1 shift12 shift6 shift1")};
}

void dump(const char* input, const char* output) {
  std::vector<PayloadType> types = other_types();
  for (const PayloadType* type : used_payload_types()) types.push_back(*type);
  const Database database(input);
  io::h5::File file = io::h5::File::create(output, output);
  std::set<std::string> done;
  for (const Tag& tag : database.tags()) {
    const auto type = std::ranges::find(types, tag.type, &PayloadType::name);
    for (const Iov& iov : database.iovs(tag)) {
      if (type == types.end() || !done.insert(iov.hash).second) continue;
      const Table payload = database.payload(tag.name, iov.hash, *type);
      for (const auto& [info, bytes] : payload.columns())
        file.create_dataset(iov.hash, info, bytes.size() / info.row_bytes(), {}).write(0, bytes);
    }
  }
  file.close();
}

}  // namespace
}  // namespace fedreco

int main(int count, char** words) try {
  if (count != 3) throw std::invalid_argument("usage: fedreco_dump_payloads FILE.db OUTPUT.h5");
  fedreco::dump(words[1], words[2]);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
