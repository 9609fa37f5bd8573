#include "io/hdf5/calls.hpp"

namespace fedreco::io::h5 {
namespace {

std::optional<Attribute> read_attribute(const OpenFile& file, hid_t attribute, const std::string& place) {
  const Handle type = file.own(H5Aget_type(attribute), place);
  if (H5Sget_simple_extent_npoints(file.own(H5Aget_space(attribute), place)) != 1) return std::nullopt;
  if (H5Tget_class(type) == H5T_INTEGER) {
    std::int64_t value = 0;
    file.check(H5Aread(attribute, H5T_NATIVE_INT64, &value), place);
    return value;
  }
  if (H5Tget_class(type) != H5T_STRING) return std::nullopt;
  if (H5Tis_variable_str(type) > 0) {
    char* text = nullptr;
    file.check(H5Aread(attribute, type, static_cast<void*>(&text)), place);
    const std::unique_ptr<char, decltype(&H5free_memory)> owner(text, H5free_memory);
    return std::string(text == nullptr ? "" : text);
  }
  std::string text(H5Tget_size(type), '\0');
  file.check(H5Aread(attribute, type, text.data()), place);
  return text.substr(0, text.find('\0'));
}

}  // namespace

void write_attribute(const OpenFile& file, const std::string& object, const std::string& name, const Attribute& value) {
  const std::string place = fmt::format("attribute '{}'", name);
  const auto* text = std::get_if<std::string>(&value);
  const Handle type = file.own(H5Tcopy(text != nullptr ? H5T_C_S1 : H5T_NATIVE_INT64), place);
  if (text != nullptr) {
    // The string has a fixed length, because HDF5's heap of variable-length strings has no checksum.
    file.check(H5Tset_size(type, text->size() + 1), place);
    file.check(H5Tset_cset(type, H5T_CSET_UTF8), place);
  }
  const Handle attribute =
      file.own(H5Acreate_by_name(file.handle, object.c_str(), name.c_str(), type, Handle(H5Screate(H5S_SCALAR)),
                                 H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT),
               place);
  const void* data = text != nullptr ? static_cast<const void*>(text->c_str()) : &std::get<std::int64_t>(value);
  file.check(H5Awrite(attribute, type, data), place);
}

Attributes File::attributes(const std::string& object) const {
  const auto turn = take_turn();
  const std::string place = "the attributes of " + object;
  std::vector<std::string> names;
  const auto note = [](hid_t, const char* name, const H5A_info_t*, void* list) { return note_name(list, name); };
  const Handle handle = file_->own(H5Oopen(file_->handle, object.c_str(), H5P_DEFAULT), place);
  file_->check(H5Aiterate2(handle, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, note, &names), place);
  Attributes attributes;
  for (const std::string& name : names) {
    const Handle attribute = file_->own(H5Aopen(handle, name.c_str(), H5P_DEFAULT), place);
    if (auto value = read_attribute(*file_, attribute, place)) attributes.emplace(name, std::move(*value));
  }
  return attributes;
}

void File::set_attributes(const std::string& object, const Attributes& attributes) {
  const auto turn = take_turn();
  for (const auto& [name, value] : attributes) write_attribute(*file_, object, name, value);
}

}  // namespace fedreco::io::h5
