// Builds a Document from libyaml's events. Plain scalars get their types by YAML 1.1's rules,
// because AORTA reads recipes with PyYAML: `yes` is a boolean, and `010` is eight.
#include "driver/sweep/recipe/yaml_document.h"

#include <fmt/core.h>
#include <llvm/ADT/StringRef.h>
#include <yaml.h>

#include <algorithm>
#include <memory>
#include <set>
#include <utility>

namespace ldsrace::sweep {
namespace {

using report::InputError;
using report::Node;
using Kind = Node::Kind;

bool isOneOf(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, text) != words.end();
}

Node typedScalar(const std::string& text) {
  if (isOneOf(text, {"", "~", "null", "Null", "NULL"}))
    return {};
  if (isOneOf(text, {"true", "True", "TRUE", "yes", "Yes", "YES", "on", "On", "ON"}))
    return {.kind = Kind::Boolean, .text = "true"};
  if (isOneOf(text, {"false", "False", "FALSE", "no", "No", "NO", "off", "Off", "OFF"}))
    return {.kind = Kind::Boolean, .text = "false"};
  std::string digits = text;
  if (!text.starts_with('_'))
    std::erase(digits, '_');
  if (int64_t value = 0; !llvm::StringRef(digits).getAsInteger(0, value))
    return {.kind = Kind::Integer, .text = std::to_string(value)};
  if (text.find('.') != std::string::npos && report::parseNumber(digits))
    return {.kind = Kind::Real, .text = digits};
  return {.kind = Kind::String, .text = text};
}

/// Replaces a `<<` entry by the entries that it brings, where the map has none of that name.
void applyMergeKey(Node& map) {
  auto entry = std::ranges::find(map.children, "<<", &Node::key);
  if (entry == map.children.end())
    return;
  Node merged = std::move(*entry);
  map.children.erase(entry);
  std::set<std::string> keys;
  for (const Node& child : map.children)
    keys.insert(child.key);
  for (Node& source :
       merged.kind == Kind::List ? std::span(merged.children) : std::span(&merged, 1))
    for (Node& child : source.children)
      if (keys.insert(child.key).second)
        map.children.push_back(std::move(child));
}

class Events {
public:
  explicit Events(const std::filesystem::path& file) : builder(file), file(file) {}

  void handle(const yaml_event_t& event) {
    line = event.start_mark.line + 1;
    switch (event.type) {
    case YAML_DOCUMENT_START_EVENT:
      if (std::exchange(hasDocument, true))
        throw InputError(file, line, "a second YAML document starts here");
      break;
    case YAML_SCALAR_EVENT:
      return addScalar(event);
    case YAML_ALIAS_EVENT:
      return addAlias(textOf(event.data.alias.anchor));
    case YAML_SEQUENCE_START_EVENT:
      return open(Kind::List, event.data.sequence_start.anchor);
    case YAML_MAPPING_START_EVENT:
      return open(Kind::Map, event.data.mapping_start.anchor);
    case YAML_SEQUENCE_END_EVENT:
    case YAML_MAPPING_END_EVENT:
      return close();
    default:
      break;
    }
  }

  report::DocumentBuilder builder;

private:
  static std::string textOf(const yaml_char_t* text) {
    return text != nullptr ? reinterpret_cast<const char*>(text) : "";
  }

  /// Counts a subtree that is about to be copied. Long text counts as many nodes.
  void spendOn(const Node& node, size_t depth) {
    nodeCount += 1 + (node.text.size() + node.key.size()) / sizeof node;
    if (nodeCount > maxYamlNodes)
      throw InputError(
          file, line,
          fmt::format("more than the limit of {} values, with aliases expanded", maxYamlNodes));
    if (depth > report::maxNesting)
      throw InputError(
          file, line, fmt::format("nested deeper than the limit of {} levels", report::maxNesting));
    for (const Node& child : node.children)
      spendOn(child, depth + 1);
  }

  void remember(const std::string& anchor, const Node& node) {
    if (anchor.empty())
      return;
    spendOn(node, 0);
    anchors[anchor] = node;
  }

  void addScalar(const yaml_event_t& event) {
    const auto& scalar = event.data.scalar;
    std::string text(reinterpret_cast<const char*>(scalar.value), scalar.length);
    if (builder.expectsKey())
      return builder.addKey(std::move(text), line);
    Node node = scalar.plain_implicit != 0 ? typedScalar(text) : Node{Kind::String, line, text};
    node.line = line;
    spendOn(node, 0);
    remember(textOf(scalar.anchor), builder.add(std::move(node)));
  }

  void addAlias(const std::string& anchor) {
    auto found = anchors.find(anchor);
    if (found == anchors.end())
      throw InputError(file, line, "no finished value has the anchor " + report::cited(anchor));
    spendOn(found->second, openAnchors.size());
    builder.add(found->second);
  }

  void open(Kind kind, const yaml_char_t* anchor) {
    spendOn({}, 0);
    builder.open(kind, line);
    openAnchors.push_back(textOf(anchor));
  }

  void close() {
    Node& node = builder.close();
    if (node.kind == Kind::Map)
      applyMergeKey(node);
    remember(openAnchors.back(), node);
    openAnchors.pop_back();
  }

  const std::filesystem::path& file;
  std::map<std::string, Node> anchors;
  std::vector<std::string> openAnchors;
  size_t nodeCount = 0;
  uint32_t line = 0;
  bool hasDocument = false;
};

[[noreturn]] void refuse(const yaml_parser_t& parser, std::string_view text,
                         const std::filesystem::path& file) {
  size_t line = parser.error == YAML_READER_ERROR
                    ? std::ranges::count(text.substr(0, parser.problem_offset), '\n')
                    : parser.problem_mark.line;
  std::string cause = fmt::format("not YAML: {}", parser.problem ? parser.problem : "no memory");
  if (parser.context != nullptr)
    cause += fmt::format(" ({} from line {})", parser.context, parser.context_mark.line + 1);
  throw InputError(file, line + 1, cause);
}

} // namespace

report::Document parseYaml(std::string_view text, const std::filesystem::path& file) {
  yaml_parser_t parser;
  if (yaml_parser_initialize(&parser) == 0)
    throw std::bad_alloc();
  std::unique_ptr<yaml_parser_t, decltype(&yaml_parser_delete)> parserOwner(&parser,
                                                                            yaml_parser_delete);
  yaml_parser_set_input_string(&parser, reinterpret_cast<const yaml_char_t*>(text.data()),
                               text.size());
  Events events(file);
  while (true) {
    yaml_event_t event;
    if (yaml_parser_parse(&parser, &event) == 0)
      refuse(parser, text, file);
    std::unique_ptr<yaml_event_t, decltype(&yaml_event_delete)> eventOwner(&event,
                                                                           yaml_event_delete);
    if (event.type == YAML_STREAM_END_EVENT)
      return events.builder.finish();
    events.handle(event);
  }
}

} // namespace ldsrace::sweep
