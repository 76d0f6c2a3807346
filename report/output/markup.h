// Fills the Mustache templates in templates/. Values are escaped for the template's format as they
// go in, so no writer handles markup and no name or message can become any.
#pragma once

#include <list>
#include <map>
#include <string>

namespace ldsrace::report {

/// What a template sees. An empty text or list counts as false in a section.
struct View {
  std::map<std::string, std::string> texts;
  std::map<std::string, std::list<View>> lists;

  /// Appends an item to a list, and returns it.
  View& add(const std::string& list, std::map<std::string, std::string> itemTexts) {
    return lists[list].emplace_back(View{std::move(itemTexts)});
  }
};

inline std::string flag(bool isSet) { return isSet ? "true" : ""; }

/// `name` is the template's file name; its extension says how to escape.
std::string render(const std::string& name, const View& view);

/// Percent-encodes all but the slashes.
std::string uriPath(std::string_view path);

/// Replaces what XML forbids and a terminal would obey: bytes that are not UTF-8, and control
/// characters other than tab and newline.
std::string printableText(const std::string& text);

} // namespace ldsrace::report
