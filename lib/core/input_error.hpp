#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>

namespace fedreco {

/// Bad usage or bad input, which the user can mend: exit code 2. Any other exception is a failure: exit code 1.
class InputError : public std::runtime_error {
 public:
  explicit InputError(const std::string& message) : std::runtime_error(message) {}
  InputError(const std::filesystem::path& file, const std::string& cause)
      : std::runtime_error(file.string() + ": " + cause) {}
};

/// Runs code that knows no file, and puts the file's name in front of its InputError.
template <class Function>
auto naming(const std::filesystem::path& file, Function function) {
  try {
    return function();
  } catch (const InputError& error) {
    throw InputError(file, error.what());
  }
}

}  // namespace fedreco
