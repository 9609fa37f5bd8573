#pragma once

// Values as bytes, for messages between ranks. A struct that owns memory takes part by listing its members:
//
//     static auto fields(auto& self) { return std::tie(self.name, self.values); }

#include <cstdint>
#include <tuple>
#include <type_traits>
#include <vector>

#include "core/bytes.hpp"

namespace fedreco {

using Packet = std::vector<std::byte>;

template <class T>
void pack(Packet& packet, const T& value) {
  if constexpr (std::is_trivially_copyable_v<T>) {
    append_value(packet, value);
  } else if constexpr (requires { value.size(); }) {
    append_value<std::uint64_t>(packet, value.size());
    for (const auto& item : value) pack(packet, item);
  } else {
    std::apply([&](const auto&... field) { (pack(packet, field), ...); }, T::fields(value));
  }
}

template <class T>
void unpack(Bytes& packet, T& value) {
  if constexpr (std::is_trivially_copyable_v<T>) {
    value = load<T>(packet, 0);
    packet = packet.subspan(sizeof(T));
  } else if constexpr (requires { value.size(); }) {
    std::uint64_t size = 0;
    unpack(packet, size);
    value.resize(size);
    for (auto& item : value) unpack(packet, item);
  } else {
    std::apply([&](auto&... field) { (unpack(packet, field), ...); }, T::fields(value));
  }
}

template <class T>
Packet packed(const T& value) {
  Packet packet;
  pack(packet, value);
  return packet;
}

template <class T>
T unpacked(Bytes packet) {
  T value{};
  unpack(packet, value);
  return value;
}

}  // namespace fedreco
