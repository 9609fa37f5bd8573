#pragma once

#include <filesystem>

namespace fedreco::io {

/// How a file system is best written to. The defaults are for one that is not known.
struct FileSystem {
  /// Whether several nodes may write different bytes of one memory page. On NFS, for example, a node writes back the
  /// whole page, and so undoes what another node wrote.
  bool shares_pages = false;
  /// Whether Linux lets only one thread at a time write to a file. The others then spin.
  bool has_one_writer = false;
  /// Whether PlainFile::reserve makes the writes cheaper. Elsewhere it may cost as much as a write.
  bool likes_reserving = false;

  static FileSystem of(const std::filesystem::path& path);
};

}  // namespace fedreco::io
