#include "driver/progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

namespace fedreco {
namespace {

bool writes_to_terminal() {
  if (isatty(STDERR_FILENO) != 0) return true;
  // mpirun reads a rank's output through a pipe, so look at where mpirun itself writes.
  if (std::getenv("OMPI_COMM_WORLD_RANK") == nullptr) return false;
  std::error_code ignored;
  const std::string target = std::filesystem::read_symlink(fmt::format("/proc/{}/fd/2", getppid()), ignored);
  return target.starts_with("/dev/pts/") || target.starts_with("/dev/tty");
}

}  // namespace

Progress::Progress(std::size_t total_events, std::size_t done_before)
    : total_(total_events),
      done_before_(done_before),
      on_terminal_(writes_to_terminal()),
      printed_events_(done_before) {}

Progress::~Progress() {
  if (on_terminal_ && has_printed_) std::fputc('\n', stderr);
}

void Progress::update(std::size_t events_done) {
  if (events_done == printed_events_) return;
  const bool new_tenth = 10 * events_done / total_ != 10 * printed_events_ / total_;
  if (!new_tenth && since_print_.seconds() < (on_terminal_ ? 0.1 : 60)) return;
  const double rate = static_cast<double>(events_done - done_before_) / since_start_.seconds();
  const std::string state =
      fmt::format("{:3}% {} of {} events, {:.0f} events/s, {:.0f} s left", 100 * events_done / total_, events_done,
                  total_, rate, static_cast<double>(total_ - events_done) / rate);
  constexpr std::size_t bar_width = 20;
  if (on_terminal_) {
    fmt::print(stderr, "\r[{:<{}}] {}\x1B[K", std::string(bar_width * events_done / total_, '#'), bar_width, state);
  } else {
    fmt::print(stderr, "{}\n", state);
  }
  has_printed_ = true;
  printed_events_ = events_done;
  since_print_.lap();
}

}  // namespace fedreco
