#pragma once

// Helpers for short lists that keep their order and hold no item twice.

#include <algorithm>

namespace fedreco {

template <class List, class T>
bool contains(const List& list, const T& item) {
  return std::find(list.begin(), list.end(), item) != list.end();
}

template <class List>
void add_new(List& list, const List& more) {
  for (const auto& item : more) {
    if (!contains(list, item)) list.push_back(item);
  }
}

}  // namespace fedreco
