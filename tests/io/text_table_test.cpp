#include "io/text/text_table.hpp"

#include <gtest/gtest.h>

#include <array>

#include "core/input_error.hpp"

namespace fedreco::io {
namespace {

/// Returns the table's values, or the message if the table is refused.
std::string parse(const std::string& text) {
  constexpr auto columns = std::to_array<TextColumn>({{"fed", 0, 4095}, {"roc_in_module", 0, 15}, {"bad", 0, 1}});
  std::string result;
  try {
    read_text_table("map.csv", text, columns, [&](auto row) {
      for (const double value : row) result += std::to_string(static_cast<int>(value)) + " ";
    });
  } catch (const InputError& error) {
    return error.what();
  }
  return result;
}

TEST(TextTable, ReadsWhatProgramsAndSpreadsheetsSave) {
  for (const char* text : {
           "fed,roc_in_module,bad\n1200,3,0\n1201,4,1\n",
           "\uFEFFfed,roc_in_module,bad\r\n1200,3,0\r\n1201,4,1",
           "fed,roc_in_module,bad\r1200,3,0\r1201,4,1\r",
           "Cabling, 2024;;\n\nFED;ROC in module;Bad\n1200;3,0;FALSE\n;;\n1201;4,0;TRUE\n",
           "bad\tnote\tfed\troc_in_module\n0\t\t1200\t3\n1\ta b\t1201\t4\n",
           "| fed | roc_in_module | bad |\n| 1200 | 3 | 0 |\n| 1201 | 4 | 1 |\n",
           "\tfed\troc_in_module\tbad\n0\t1200\t3\t0\n1\t1201\t4\t1\n",
           "# fed roc_in_module bad\n 1200  3\t0 # first\n\n# second\n1201 4 1\n",
           "\"\",\"fed\",\"roc_in_module\",\"bad\",\"note\"\n\"1\",\"1200\",3.0,0,\"a, b\"\n\"2\", 1201 ,+4,1,\n",
       }) {
    EXPECT_EQ(parse(text), "1200 3 0 1201 4 1 ") << text;
  }
}

TEST(TextTable, NamesTheLineAndTheCauseOfWhatItCannotRead) {
  const std::string header = "fed,roc_in_module,bad\r\n\r\n";
  EXPECT_EQ(parse(header + "1200,3"), "map.csv: line 3: bad is missing");
  EXPECT_EQ(parse(header + "1,200,3,0"), "map.csv: line 3: it has 4 fields, and the header 3");
  EXPECT_EQ(parse(header + "1.000,3,0"),
            "map.csv: line 3: fed is \"1.000\", not a whole number from 0 to 4095; write it with digits only");
  EXPECT_EQ(parse(header + "#N/A,3,0"), "map.csv: line 3: fed is \"#N/A\", not a whole number from 0 to 4095");
  EXPECT_EQ(parse(header + "1200,16,0"), "map.csv: line 3: roc_in_module is \"16\", not a whole number from 0 to 15");
  EXPECT_EQ(parse(header + std::string(70000, '1')), "map.csv: line 3: it is over the limit of 65536 characters");
  EXPECT_EQ(parse("fed,roc,bad\n1200,3,0\n"), "map.csv: no header line names the columns roc_in_module");
  EXPECT_EQ(parse("fed,roc_in_module,bad,FED\n"), "map.csv: line 1: column 'fed' is there twice");
  EXPECT_EQ(parse({'\xFF', '\xFE', 'f', '\0'}),
            "map.csv: line 1: this is UTF-16 or binary data; save the file as UTF-8 text");
}

}  // namespace
}  // namespace fedreco::io
