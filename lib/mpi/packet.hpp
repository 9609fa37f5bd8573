#pragma once

// Serialises values for messages between ranks. A struct that owns memory must list its members:
//
//     static auto fields(auto& self) { return std::tie(self.name, self.values); }

#include <cstdint>
#include <filesystem>
#include <ranges>
#include <string>
#include <tuple>
#include <type_traits>
#include <vector>

#include "core/bytes.hpp"

namespace fedreco {

using Packet = std::vector<std::byte>;

/// A vector or a string whose items are copied in one piece.
template <class T>
concept PlainArray = std::ranges::contiguous_range<T> && std::is_trivially_copyable_v<std::ranges::range_value_t<T>>;

template <class T>
void pack(Packet& packet, const T& value) {
  if constexpr (std::is_trivially_copyable_v<T>) {
    append_value(packet, value);
  } else if constexpr (std::is_same_v<T, std::filesystem::path>) {
    pack(packet, value.native());
  } else if constexpr (PlainArray<T>) {
    append_value<std::uint64_t>(packet, value.size());
    append_bytes(packet, bytes_of(value));
  } else if constexpr (requires { value.size(); }) {
    append_value<std::uint64_t>(packet, value.size());
    for (const auto& item : value) pack(packet, item);
  } else if constexpr (requires { typename T::second_type; }) {
    pack(packet, value.first);
    pack(packet, value.second);
  } else {
    std::apply([&](const auto&... field) { (pack(packet, field), ...); }, T::fields(value));
  }
}

/// Reads one value from the front of the packet, and removes its bytes.
template <class T>
T unpack(Bytes& packet) {
  T value{};
  if constexpr (std::is_trivially_copyable_v<T>) {
    value = load<T>(packet, 0);
    packet = packet.subspan(sizeof(T));
  } else if constexpr (std::is_same_v<T, std::filesystem::path>) {
    value = unpack<std::string>(packet);
  } else if constexpr (requires { typename T::mapped_type; }) {
    for (auto left = unpack<std::uint64_t>(packet); left > 0; --left) {
      const auto key = unpack<typename T::key_type>(packet);
      value[key] = unpack<typename T::mapped_type>(packet);
    }
  } else if constexpr (PlainArray<T>) {
    value.resize(unpack<std::uint64_t>(packet));
    const std::size_t bytes = bytes_of(value).size();
    if (bytes > 0) std::memcpy(static_cast<void*>(value.data()), packet.first(bytes).data(), bytes);
    packet = packet.subspan(bytes);
  } else if constexpr (requires { value.size(); }) {
    for (auto left = unpack<std::uint64_t>(packet); left > 0; --left)
      value.insert(value.end(), unpack<typename T::value_type>(packet));
  } else {
    std::apply([&]<class... Field>(Field&... field) { ((field = unpack<Field>(packet)), ...); }, T::fields(value));
  }
  return value;
}

template <class T>
Packet packed(const T& value) {
  Packet packet;
  pack(packet, value);
  return packet;
}

template <class T>
T unpacked(Bytes packet) {
  return unpack<T>(packet);
}

}  // namespace fedreco
