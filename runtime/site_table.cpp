#include "runtime/site_table.h"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace ldsrace::runtime {

using nlohmann::json;

// Frames and sites are bare arrays, because a unit can have 100,000 of each.
static void to_json(json& out, const SiteTable::Frame& frame) {
  out = {frame.function, frame.file, frame.line, frame.column, frame.caller};
}
static void from_json(const json& in, SiteTable::Frame& frame) {
  frame = {in.at(0), in.at(1), in.at(2), in.at(3), in.at(4)};
}
static void to_json(json& out, const SiteTable::Site& site) {
  out = {site.frame, site.bytes, site.variable, site.problem, site.mergedFrames};
}
static void from_json(const json& in, SiteTable::Site& site) {
  site = {in.at(0), in.at(1), in.at(2), in.at(3), in.at(4)};
}
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SiteTable::Variable, name, bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SiteTable::Kernel, symbol, problem, instrumented,
                                   callsOtherUnits, accessSites, barrierSites, unsupportedSites,
                                   variables, excludedFunctions)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SiteTable, target, strings, frames, sites, kernels,
                                   importedFunctions)

static bool hasValidIndices(const SiteTable& table) {
  size_t texts = table.strings.size();
  for (size_t i = 0; i < table.frames.size(); ++i) {
    const SiteTable::Frame& frame = table.frames[i];
    // A caller comes first, so that no chain is endless.
    if (frame.function >= texts || frame.file >= texts || frame.caller > i)
      return false;
  }
  return std::ranges::all_of(table.sites, [&](const SiteTable::Site& site) {
    auto isFrame = [&](uint32_t frame) { return frame < table.frames.size(); };
    return isFrame(site.frame) && std::ranges::all_of(site.mergedFrames, isFrame) &&
           site.variable < texts && site.problem < texts;
  });
}

const SiteTable::Kernel* SiteTable::findKernel(std::string_view symbol) const {
  auto found = std::ranges::lower_bound(kernels, symbol, {}, &Kernel::symbol);
  return found != kernels.end() && found->symbol == symbol ? &*found : nullptr;
}

std::string SiteTable::serialize() const {
  return json(*this).dump(-1, ' ', false, json::error_handler_t::replace);
}

std::optional<SiteTable> SiteTable::parse(std::string_view text) {
  try {
    SiteTable table = json::parse(text);
    return hasValidIndices(table) ? std::optional(std::move(table)) : std::nullopt;
  } catch (const json::exception&) {
    return std::nullopt;
  }
}

} // namespace ldsrace::runtime
