#pragma once

// What a configuration's `for_each_key` hands to its visitor: a bool as it is, and any other value with its limits.

#include <string_view>
#include <type_traits>
#include <vector>

namespace fedreco {

template <class T>
struct Within {
  T& value;
  std::remove_const_t<T> least;
  std::remove_const_t<T> most;
};

template <class T>
Within<T> within(T& value, std::remove_const_t<T> least, std::remove_const_t<T> most) {
  return {value, least, most};
}

/// An array, or a vector of any length.
template <class List>
struct EachWithin {
  List& values;
  typename List::value_type least;
  typename List::value_type most;
};

template <class List>
EachWithin<List> each_within(List& values, typename List::value_type least, typename List::value_type most) {
  return {values, least, most};
}

/// An optional bool or number, with the word that stands for its absence.
template <class Optional>
struct OrWord {
  Optional& value;
  std::string_view word;
  typename Optional::value_type least;
  typename Optional::value_type most;
};

template <class Optional>
OrWord<Optional> or_word(Optional& value, std::string_view word, typename Optional::value_type least = {},
                         typename Optional::value_type most = {}) {
  return {value, word, least, most};
}

template <class Text>
struct OneOf {
  Text& value;
  std::vector<std::string_view> choices;
};

template <class Text>
OneOf<Text> one_of(Text& value, std::vector<std::string_view> choices) {
  return {value, std::move(choices)};
}

}  // namespace fedreco
