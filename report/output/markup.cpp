#include "report/output/markup.h"

#include "report/json_writer.h"

#include <fmt/core.h>
#include <kainjow/mustache.hpp>

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace ldsrace::report {
namespace {

namespace mustache = kainjow::mustache;

const std::map<std::string, std::string> templateTexts = {
#include "templates.inc"
};

std::string escapeXml(const std::string& text) {
  return mustache::html_escape(printableText(text));
}

std::string escapeMarkdown(const std::string& text) {
  std::string escaped;
  char previous = ' ';
  for (char c : printableText(text)) {
    // An underscore within a word cannot start emphasis.
    bool isWithinWord = std::isalnum(static_cast<unsigned char>(std::exchange(previous, c))) != 0;
    if (std::string_view("\\`*[]<>&|~!#$@").find(c) != std::string_view::npos ||
        (c == '_' && !isWithinWord))
      escaped += '\\';
    escaped += c == '\n' ? ' ' : c;
  }
  return escaped;
}

mustache::data dataOf(const View& view) {
  mustache::data data;
  for (const auto& [name, text] : view.texts)
    data.set(name, text.empty() ? mustache::data(false) : mustache::data(text));
  for (const auto& [name, items] : view.lists) {
    mustache::data list(mustache::data::type::list);
    for (const View& item : items)
      list.push_back(dataOf(item));
    data.set(name, list);
    data.set("has_" + name, !items.empty());
  }
  return data;
}

} // namespace

std::string render(const std::string& name, const View& view) {
  static std::map<std::string, mustache::mustache> parsed;
  mustache::mustache& page = parsed.try_emplace(name, templateTexts.at(name)).first->second;
  page.set_custom_escape(name.ends_with(".md") ? escapeMarkdown : escapeXml);
  mustache::data data = dataOf(view);
  for (const auto& [partName, text] : templateTexts)
    data.set(partName, mustache::partial([&text] { return text; }));
  std::string text = page.render(data);
  if (!page.is_valid())
    throw std::logic_error(name + ": " + page.error_message());
  return text;
}

std::string uriPath(std::string_view path) {
  std::string uri;
  for (unsigned char c : path) {
    bool isPlain = std::isalnum(c) != 0 || c == '/' || c == '.' || c == '-' || c == '_';
    uri += isPlain ? std::string(1, c) : fmt::format("%{:02X}", c);
  }
  return uri;
}

std::string printableText(const std::string& text) {
  std::string result = withValidUtf8(text);
  std::ranges::replace_if(
      result, [](unsigned char c) { return (c < ' ' && c != '\t' && c != '\n') || c == 0x7f; },
      '?');
  for (std::string_view nonCharacter : {"\xef\xbf\xbe", "\xef\xbf\xbf"})
    for (size_t at = 0; (at = result.find(nonCharacter, at)) != std::string::npos;)
      result.replace(at, nonCharacter.size(), "\xef\xbf\xbd");
  return result;
}

} // namespace ldsrace::report
