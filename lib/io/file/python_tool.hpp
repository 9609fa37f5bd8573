#pragma once

#include <sys/types.h>

#include <cstdio>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace fedreco::io {

/// Finds a Python that has the modules. If $FEDRECO_PYTHON is set, no other is tried. Otherwise each python3 on the
/// PATH is tried, then the one from install-python.sh. If all fail, the InputError says how to get the modules.
std::filesystem::path find_python(const std::string& purpose, const std::vector<std::string>& modules);

/// A module of the package in share/fedreco/python, run as a program whose output is read here.
class PythonTool {
 public:
  PythonTool(const std::filesystem::path& python, const std::string& module, const std::vector<std::string>& arguments);
  /// Kills the program if it still runs.
  ~PythonTool();
  PythonTool(const PythonTool&) = delete;
  PythonTool& operator=(const PythonTool&) = delete;

  /// Fills the whole buffer unless the output ends. If the program has failed, this throws the program's message: as an
  /// InputError for exit code 2, and otherwise as a std::runtime_error.
  std::size_t read(std::span<std::byte> into);

 private:
  using Stream = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

  Stream output_{nullptr, std::fclose};
  Stream messages_{nullptr, std::fclose};
  pid_t process_ = 0;
};

}  // namespace fedreco::io
