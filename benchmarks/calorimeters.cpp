// The calorimeters' steps on one thread or one GPU, beside scalar baselines.
// usage: fedreco_benchmark_calorimeters [ecal|hcal] [ROUNDS]

#include <span>

#include "campaign/build_info.hpp"
#include "core/backend.hpp"
#include "core/text.hpp"
#include "rounds.hpp"

int main(int count, char** words) try {
  using namespace fedreco;
  std::string_view only;
  int rounds = 9;
  for (const std::string_view word : std::span(words, count).subspan(1)) {
    rounds = word == "ecal" || word == "hcal" ? rounds : parse_number<int>(word).value_or(0);
    only = word == "ecal" || word == "hcal" ? word : only;
    if (rounds < 1) throw std::invalid_argument("the arguments are [ecal|hcal] [ROUNDS]");
  }
  const Backend backend(1);
  fmt::print("{}\n{}\nMedians of {} rounds, and their range.\n", campaign::build_info(), Backend::device(), rounds);
  const bool ecal_agrees = only == "hcal" || benchmark::run_ecal(rounds);
  const bool hcal_agrees = only == "ecal" || benchmark::run_hcal(rounds);
  return ecal_agrees && hcal_agrees ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 2;
}
