#pragma once

#include <bit>
#include <cstddef>
#include <cstring>
#include <span>
#include <stdexcept>
#include <vector>

namespace fedreco {

static_assert(std::endian::native == std::endian::little, "raw data are read in place, as little-endian words");

using Bytes = std::span<const std::byte>;

/// The value at any offset, aligned or not. Callers check lengths first; the exception is only a second line of
/// defence.
template <class T>
T load(Bytes bytes, std::size_t offset) {
  if (offset > bytes.size() || bytes.size() - offset < sizeof(T)) throw std::out_of_range("read past a buffer's end");
  T value;
  std::memcpy(&value, bytes.data() + offset, sizeof(T));
  return value;
}

inline void append_bytes(std::vector<std::byte>& to, Bytes bytes) {
  if (bytes.empty()) return;
  to.resize(to.size() + bytes.size());
  std::memcpy(&to[to.size() - bytes.size()], bytes.data(), bytes.size());
}

template <class T>
void append_value(std::vector<std::byte>& to, T value) {
  append_bytes(to, std::as_bytes(std::span(&value, 1)));
}

template <class Container>
Bytes bytes_of(const Container& values) {
  return std::as_bytes(std::span(values));
}

/// Aligned bytes seen as the values that were stored in them.
template <class T>
std::span<const T> values_in(Bytes bytes) {
  return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
}

template <class T>
constexpr T round_up(T value, T step) {
  return (value + step - 1) / step * step;
}

}  // namespace fedreco
