#pragma once

#include <sys/types.h>

#include <cstdio>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace fedreco::io {

/// The first Python that has those modules: $FEDRECO_PYTHON alone if it is set, else each python3 on the PATH, then the
/// one from install-python.sh. Throws an InputError that says how to get them.
std::filesystem::path find_python(const std::string& purpose, const std::vector<std::string>& modules);

/// A module of the package in share/fedreco/python, run as a program whose output is read here.
class PythonTool {
 public:
  PythonTool(const std::filesystem::path& python, const std::string& module, const std::vector<std::string>& arguments);
  /// Kills the program if it still runs.
  ~PythonTool();
  PythonTool(const PythonTool&) = delete;
  PythonTool& operator=(const PythonTool&) = delete;

  /// Fills less than the buffer only at the end of the output. If the program has failed, it then throws its message:
  /// as an InputError for exit code 2.
  std::size_t read(std::span<std::byte> into);

 private:
  using Stream = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

  Stream output_{nullptr, std::fclose};
  Stream messages_{nullptr, std::fclose};
  pid_t process_ = 0;
};

}  // namespace fedreco::io
