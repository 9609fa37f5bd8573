#include "io/file/python_tool.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <utility>

#include "core/input_error.hpp"
#include "core/text.hpp"

namespace fedreco::io {
namespace {

namespace fs = std::filesystem;

// Both programs take the working folder off the module path, so that a user's own numpy.py or fedreco/ is not imported.
constexpr const char* probe_code =
    "import sys; sys.path = [p for p in sys.path if p]; from importlib.util import find_spec; "
    "sys.exit(sys.version_info < (3, 10) or not all(map(find_spec, sys.argv[1:])))";
constexpr const char* run_code =
    "import sys; sys.path = [sys.argv.pop(1)] + [p for p in sys.path if p]; import runpy; "
    "runpy.run_module(sys.argv.pop(1), run_name='__main__')";

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

/// Returns 0 if the program cannot be started. A descriptor of -1 stands for /dev/null.
pid_t start(std::vector<std::string> words, int output, int messages) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const auto& [from, to] : {std::pair{output, STDOUT_FILENO}, {messages, STDERR_FILENO}, {-1, STDIN_FILENO}}) {
    if (from < 0) posix_spawn_file_actions_addopen(&actions, to, "/dev/null", O_RDWR, 0);
    if (from >= 0) posix_spawn_file_actions_adddup2(&actions, from, to);
  }
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  pid_t process = 0;
  const int error = posix_spawnp(&process, words[0].c_str(), &actions, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  return error == 0 ? process : 0;
}

/// Returns the exit code, or 128 plus the number of the signal that ended the process.
int wait_for(pid_t process) {
  int status = 0;
  while (waitpid(process, &status, 0) < 0) {
    if (errno != EINTR) return 1;
  }
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

std::vector<fs::path> interpreters() {
  if (const std::string chosen = variable("FEDRECO_PYTHON"); !chosen.empty()) return {chosen};
  std::vector<fs::path> found;
  const std::string search_path = variable("PATH");
  for (const std::string_view folder : split(search_path, ":")) {
    if (folder.starts_with('/')) found.push_back(fs::path(folder) / "python3");
  }
  fs::path deps = variable("FEDRECO_DEPS");
  const fs::path data = variable("XDG_DATA_HOME");
  if (deps.empty()) deps = (data.empty() ? fs::path(variable("HOME")) / ".local/share" : data) / "fedreco/deps";
  found.push_back(deps / "python/bin/python3");
  return found;
}

/// Finds share/fedreco. In a build folder and in an installation, it is in one of the folders above the executable.
fs::path share_folder() {
  std::error_code ignored;
  const fs::path program = fs::read_symlink("/proc/self/exe", ignored);
  for (fs::path folder = program.parent_path(); folder.has_relative_path(); folder = folder.parent_path()) {
    if (fs::exists(folder / "share/fedreco/python/fedreco", ignored)) return folder / "share/fedreco";
  }
  throw std::runtime_error(fmt::format("{} was moved away from its folder share/fedreco", program.string()));
}

}  // namespace

fs::path find_python(const std::string& purpose, const std::vector<std::string>& modules) {
  for (const fs::path& python : interpreters()) {
    std::vector<std::string> words{python, "-c", probe_code};
    words.insert(words.end(), modules.begin(), modules.end());
    if (const pid_t process = start(words, -1, -1); process != 0 && wait_for(process) == 0) return python;
  }
  const std::string chosen = variable("FEDRECO_PYTHON");
  throw InputError(fmt::format(
      "{0} needs Python 3.10 or later with {1}, and {2}. Run 'pip install {3}' or {4}, or set FEDRECO_PYTHON to a "
      "Python that has what is needed",
      purpose, fmt::join(modules, " and "),
      chosen.empty() ? "no python3 on the PATH is one" : fmt::format("FEDRECO_PYTHON ({}) is not one", chosen),
      fmt::join(modules, " "), (share_folder() / "scripts/install-python.sh").string()));
}

PythonTool::PythonTool(const fs::path& python, const std::string& module, const std::vector<std::string>& arguments) {
  std::vector<std::string> words{python, "-B", "-c", run_code, share_folder() / "python", module};
  words.insert(words.end(), arguments.begin(), arguments.end());
  std::array<int, 2> ends{-1, -1};
  messages_.reset(fdopen(memfd_create("messages", MFD_CLOEXEC), "r"));
  if (messages_ && pipe2(ends.data(), O_CLOEXEC) == 0) {
    output_.reset(fdopen(ends[0], "r"));
    if (output_) process_ = start(words, ends[1], fileno(messages_.get()));
    close(ends[1]);
  }
  if (process_ == 0) throw std::runtime_error(fmt::format("cannot start {}", python.string()));
}

PythonTool::~PythonTool() {
  if (process_ == 0) return;
  kill(process_, SIGKILL);
  wait_for(process_);
}

std::size_t PythonTool::read(std::span<std::byte> into) {
  const std::size_t count = into.empty() ? 0 : std::fread(into.data(), 1, into.size(), output_.get());
  if (count == into.size() || process_ == 0) return count;
  if (std::ferror(output_.get()) != 0)
    throw std::runtime_error(fmt::format("cannot read from Python: {}", std::strerror(errno)));
  const int code = wait_for(std::exchange(process_, 0));
  if (code == 0) return count;
  std::string message(1 << 16, '\0');
  message.resize(std::max<ssize_t>(0, pread(fileno(messages_.get()), message.data(), message.size(), 0)));
  message = std::string(trim(message, "\n"));
  if (code == 2) throw InputError(message);
  throw std::runtime_error(fmt::format("Python ended with code {}: {}", code, message));
}

}  // namespace fedreco::io
