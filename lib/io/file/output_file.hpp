#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <span>
#include <string_view>

#include "core/bytes.hpp"
#include "io/file/temporary_file.hpp"

namespace fedreco::io {

/// Where a command's result goes. Nothing appears under the name until it is complete.
struct Destination {
  std::filesystem::path path;
  bool force = false;
  /// True if the caller has already called remove_dead_temporaries for this name, as it does for many outputs at once.
  bool is_swept = false;

  /// Throws InputError if the file exists and `force` is off, if it is an input, or if its folder is not writable.
  void check(std::span<const std::filesystem::path> inputs = {}) const;
  /// Flushes a finished file to the disk and gives it the name.
  void publish(const std::filesystem::path& finished) const;
};

/// Throws InputError if one of the outputs is one of the inputs, under whichever name.
void expect_no_input_among(std::span<const std::filesystem::path> outputs,
                           std::span<const std::filesystem::path> inputs);

/// Writes a small file whole, in one atomic step.
void write_text(const Destination& destination, std::string_view text);

/// Flushes the folder's entries to the disk, so that they survive a crash. Some file systems cannot do this.
void flush_folder(const std::filesystem::path& folder);

/// A temporary name beside the destination. Whatever was written there is removed unless it is published.
class PendingFile {
 public:
  explicit PendingFile(Destination destination);

  [[nodiscard]] const std::filesystem::path& temporary() const { return temporary_.path(); }
  [[nodiscard]] const std::filesystem::path& final_name() const { return destination_.path; }
  void publish() const { destination_.publish(temporary()); }

 private:
  Destination destination_;
  TemporaryFile temporary_;
};

/// A file of plain bytes.
class BinaryWriter {
 public:
  explicit BinaryWriter(const Destination& destination);

  void write(Bytes bytes);
  void overwrite_start(Bytes bytes);
  [[nodiscard]] std::uint64_t size() const { return size_; }
  void publish();

 private:
  void check(bool succeeded) const;

  PendingFile file_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream_;
  std::uint64_t size_ = 0;
};

}  // namespace fedreco::io
