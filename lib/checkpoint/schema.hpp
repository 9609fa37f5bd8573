#pragma once

#include "io/store/event_file_writer.hpp"

namespace fedreco {

/// The layout of a group of the output.
struct GroupSchema {
  std::string name;
  bool has_offsets;
  std::vector<ColumnInfo> columns;
};
using Schema = std::vector<GroupSchema>;

/// A dataset of the output. A block has a value of the offsets for each event: the row at which that event ends.
struct OutputColumn {
  std::size_t group;
  ColumnInfo info;
  bool is_offsets;
  bool has_row_per_event;
};
using OutputColumns = std::vector<OutputColumn>;

/// The datasets, in the order in which a block holds them. A group's offsets come just before its first column.
inline OutputColumns columns_of(const Schema& schema) {
  OutputColumns columns;
  for (std::size_t group = 0; group < schema.size(); ++group) {
    if (schema[group].has_offsets) columns.push_back({group, io::offsets_column, true, true});
    for (const ColumnInfo& info : schema[group].columns)
      columns.push_back({group, info, false, !schema[group].has_offsets});
  }
  return columns;
}

}  // namespace fedreco
