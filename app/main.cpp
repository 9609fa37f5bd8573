#include <array>
#include <csignal>

#include "command.hpp"
#include "core/input_error.hpp"
#include "driver/stop_signal.hpp"
#include "plan/build_info.hpp"

namespace fedreco::app {
namespace {

int dispatch(const World& world, std::span<char*> words) {
  const std::array commands{make_simulate(), make_import(), make_export(), make_conditions(),
                            make_run(),      make_status(), make_merge(),  make_inspect(),
                            make_compare(),  make_report(), make_bench()};
  Command* command = parse_command_line(words, commands, version_line(), !world.is_root());
  if (command == nullptr) return exit_code::done;
  world.check_launch();
  if (!world.is_root() && !command->uses_all_ranks()) return exit_code::done;
  const int code = command->execute(world);
  if (std::fflush(stdout) != 0) throw std::runtime_error("cannot write to the standard output");
  return code;
}

}  // namespace
}  // namespace fedreco::app

int main(int argc, char** argv) {
  using namespace fedreco;
  // With SIGXFSZ ignored, a file size limit gives an error and a clean-up, as a full disk does.
  std::signal(SIGXFSZ, SIG_IGN);
  // Catch signals before MPI starts, because starting it can take a long time.
  const std::string_view command = argc > 1 ? argv[1] : "";
  if (command == "run" || command == "import") catch_stop_signals();
  io::remove_temporaries_on_signals();
  const World world;
  try {
    return app::dispatch(world, {argv, static_cast<std::size_t>(argc)});
  } catch (const std::exception& error) {
    if (world.is_root()) std::fprintf(stderr, "fedreco: error: %s\n", error.what());
    return dynamic_cast<const InputError*>(&error) != nullptr ? app::exit_code::bad_input : app::exit_code::failure;
  }
}
