#include "driver/diff/reproducer_file.h"

#include "driver/number_type.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include <random>

namespace ldsrace::diff {
namespace {

using llvm::StringRef;

constexpr size_t mostInputs = 1 << 22;

uint32_t wordOf(StringRef text, const std::string& origin) try {
  return driver::findNumberType(text.starts_with('-') ? "i32" : "u32")->parse(text);
} catch (const std::invalid_argument&) {
  throw std::invalid_argument(fmt::format("{}: '{}' is not a 32-bit word, such as 7, -1 or 0x10",
                                          origin, text.take_front(40).str()));
}

uint32_t countOf(StringRef text, const std::string& origin) {
  if (text.starts_with('-'))
    throw std::invalid_argument(
        fmt::format("{}: the count {} is negative", origin, text.take_front(40).str()));
  return wordOf(text, origin);
}

void readIrLine(StringRef line, ReproducerFile& file) {
  static const llvm::Regex processor(R"re("target-cpu"="([^"]*)")re"),
      bufferPointer(R"(addrspace\(7\)[^,%]*%([^ ,)]+)(.*))");
  llvm::SmallVector<StringRef> parts;
  if (line.starts_with("attributes") && processor.match(line, &parts))
    file.ownProcessor = parts[1];
  for (; line.contains("addrspace(7)") && bufferPointer.match(line, &parts); line = parts[2])
    file.bufferPointers.insert(parts[1].str());
}

} // namespace

std::vector<uint32_t> defaultInputs() {
  constexpr size_t count = 256;
  std::vector<uint32_t> words = {0x3fc00000, 0xc0490fdb, 0,          1,          0xffffffff,
                                 0x7fffffff, 0x80000000, 0x3f800000, 0x7f800000, 0xff800000,
                                 0x7fc00000, 0x00008000, 0x0000ffff, 0xbc003c00};
  // NOLINTNEXTLINE(bugprone-random-generator-seed): every run must have the same.
  for (std::mt19937 random; words.size() < count;)
    words.push_back(random());
  return words;
}

std::vector<uint32_t> parseInputs(const std::string& text, const std::string& origin) {
  llvm::SmallVector<StringRef> tokens;
  llvm::SplitString(StringRef(text).trim().trim("[]"), tokens, ", \t");
  std::vector<uint32_t> words;
  for (StringRef token : tokens) {
    auto [value, repeats] = token.split('*');
    size_t count = token.contains('*') ? countOf(repeats, origin) : 1;
    if (words.size() + count > mostInputs)
      throw std::invalid_argument(
          fmt::format("{}: there are more than {} inputs", origin, mostInputs));
    words.insert(words.end(), count, wordOf(value, origin));
  }
  if (words.empty())
    throw std::invalid_argument(origin + ": there are no inputs");
  return words;
}

ReproducerFile parseReproducer(const std::string& text, const std::string& origin,
                               bool wantsInputs) {
  ReproducerFile file;
  std::set<StringRef> seen;
  size_t number = 0;
  for (StringRef line : llvm::split(text, '\n')) {
    ++number;
    line = line.ltrim();
    if (!line.consume_front(";") && !line.consume_front("//")) {
      readIrLine(line, file);
      continue;
    }
    auto [key, rest] = line.ltrim("; \t").split(':');
    key = key.rtrim();
    bool isInputs = wantsInputs && key == "RUN-INPUTS";
    if (!isInputs && key != "RUN-MCPU" && key != "RUN-REPEAT")
      continue;
    std::string place = fmt::format("{}:{}: {}", origin, number, key.str());
    if (!seen.insert(key).second)
      throw std::invalid_argument(place + " appears a second time");
    // A comment may follow, but a semicolon between numbers would drop all but the first.
    size_t comment = rest.find(" ;");
    StringRef value = rest.take_front(comment).trim();
    if (isInputs)
      file.inputs = parseInputs(value.str(), place);
    else if (key == "RUN-MCPU")
      file.processor = value;
    else if (file.repeats = countOf(value, place); file.repeats == 0)
      throw std::invalid_argument(place + " must be at least 1");
  }
  return file;
}

} // namespace ldsrace::diff
