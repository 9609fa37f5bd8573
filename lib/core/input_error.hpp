#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>

namespace fedreco {

/// Bad usage or bad input, which the user can correct. It gives exit code 2; any other exception gives exit code 1.
class InputError : public std::runtime_error {
 public:
  explicit InputError(const std::string& message) : std::runtime_error(message) {}
  InputError(const std::filesystem::path& file, const std::string& cause)
      : std::runtime_error(file.string() + ": " + cause) {}
};

/// Runs code that does not know which file it reads. If that throws an InputError, this puts the file's name in front.
template <class Function>
auto naming(const std::filesystem::path& file, Function function) {
  try {
    return function();
  } catch (const InputError& error) {
    throw InputError(file, error.what());
  }
}

}  // namespace fedreco
