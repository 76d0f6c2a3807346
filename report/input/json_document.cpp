// Builds a Document from nlohmann's parse events. They carry no position, so the text is read
// through an iterator that counts lines.
#include "report/input/document.h"

#include <nlohmann/json.hpp>

namespace ldsrace::report {
namespace {

using Kind = Node::Kind;

struct Position {
  uint32_t line = 1; ///< Of the last character read.
  bool atLineEnd = false;
};

struct CountingIterator {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;

  reference operator*() const { return *next; }
  CountingIterator& operator++() {
    position->line += position->atLineEnd ? 1 : 0;
    position->atLineEnd = *next++ == '\n';
    return *this;
  }
  bool operator==(const CountingIterator&) const = default;

  pointer next;
  Position* position;
};

class Events : public nlohmann::json_sax<nlohmann::json> {
public:
  explicit Events(const std::filesystem::path& file) : builder(file), file(file) {}

  bool null() override { return add(Kind::Null, ""); }
  bool boolean(bool value) override { return add(Kind::Boolean, value ? "true" : "false"); }
  bool number_integer(int64_t value) override { return add(Kind::Integer, std::to_string(value)); }
  bool number_unsigned(uint64_t value) override {
    return add(Kind::Integer, std::to_string(value));
  }
  bool number_float(double, const std::string& text) override { return add(Kind::Real, text); }
  bool string(std::string& text) override { return add(Kind::String, text); }
  bool binary(binary_t&) override { return false; }
  bool key(std::string& text) override {
    builder.addKey(text, position.line);
    return true;
  }
  bool start_object(size_t) override { return open(Kind::Map); }
  bool start_array(size_t) override { return open(Kind::List); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }
  bool parse_error(size_t, const std::string&, const nlohmann::json::exception& error) override {
    constexpr size_t longestCause = 200;
    std::string_view cause = error.what();
    if (size_t start = cause.find(": "); start != std::string_view::npos)
      cause.remove_prefix(start + 2);
    throw InputError(file, position.line, "not JSON: " + std::string(cause, 0, longestCause));
  }

  DocumentBuilder builder;
  Position position;

private:
  bool add(Kind kind, std::string text) {
    builder.add({kind, position.line, std::move(text)});
    return true;
  }
  bool open(Kind kind) {
    builder.open(kind, position.line);
    return true;
  }
  bool close() {
    builder.close();
    return true;
  }

  const std::filesystem::path& file;
};

} // namespace

Document parseJson(std::string_view text, const std::filesystem::path& file) {
  Events events(file);
  nlohmann::json::sax_parse(CountingIterator{text.begin(), &events.position},
                            CountingIterator{text.end(), &events.position}, &events);
  return events.builder.finish();
}

} // namespace ldsrace::report
