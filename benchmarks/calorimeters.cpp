// Times the calorimeters' steps on one thread or one GPU, and compares them with scalar baselines. The program fails if
// the results disagree.
// usage: fedreco_benchmark_calorimeters [ecal|hcal|calo|algebra|sparse|host] [ROUNDS]

#include <span>

#include "core/runtime/backend.hpp"
#include "core/text.hpp"
#include "plan/build_info.hpp"
#include "rounds.hpp"

int main(int count, char** words) try {
  using namespace fedreco;
  std::map<std::string_view, bool (*)(int)> parts{
      {"ecal", benchmark::run_ecal}, {"hcal", benchmark::run_hcal}, {"calo", benchmark::run_calo}};
#if defined(FEDRECO_ON_HOST)
  parts["algebra"] = benchmark::run_batched_algebra;
  parts["sparse"] = benchmark::run_sparse_algebra;
  parts["host"] = benchmark::run_host_rates;
#endif
  int rounds = 3;
  for (const std::string_view word : std::span(words, count).subspan(1)) {
    if (parts.contains(word)) {
      std::erase_if(parts, [&](const auto& part) { return part.first != word; });
    } else {
      rounds = parse_number<int>(word).value_or(0);
    }
    if (rounds < 1) throw std::invalid_argument("the arguments are [ecal|hcal|calo|algebra|sparse|host] [ROUNDS]");
  }
  const Backend backend(1);
  fmt::print("{}\n{}\nMedians of {} rounds, and their range.\n", build_info(), Backend::device(), rounds);
  bool agree = true;
  for (const auto& [name, run] : parts) agree = run(rounds) && agree;
  return agree ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 2;
}
