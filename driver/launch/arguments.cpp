// An argument is a few fields separated by colons, as docs/launch.md lists them. Its first field
// decides what it is; a type that it leaves out is the parameter's own. Nothing is guessed: where
// neither says whether a count means bytes or elements, the argument is refused.
#include "driver/launch/arguments.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/MathExtras.h>

#include <unistd.h>

#include <bit>
#include <cmath>
#include <cstring>
#include <fstream>
#include <functional>
#include <map>
#include <random>

namespace ldsrace::driver {
namespace {

namespace fs = std::filesystem;
using llvm::StringRef;

constexpr uint32_t pointerBytes = 8;

[[noreturn]] void refuse(const std::string& cause) { throw std::invalid_argument(cause); }

StringRef takeField(StringRef& text) {
  StringRef field;
  std::tie(field, text) = text.split(':');
  return field.trim();
}

const NumberType* takeType(StringRef& text) {
  const NumberType* type = findNumberType(text.split(':').first.trim());
  if (type)
    takeField(text);
  return type;
}

bool isBuffer(StringRef value) {
  return llvm::is_contained({"null", "zeros", "fill", "iota", "random", "file"}, takeField(value));
}

/// A count of elements, or a number of bytes with a unit.
uint64_t parseBufferBytes(StringRef text, const NumberType* element) {
  static const std::map<StringRef, uint64_t> units = {
      {"B", 1}, {"KiB", 1 << 10}, {"MiB", 1 << 20}, {"GiB", 1 << 30}};
  StringRef unit = text;
  uint64_t count = 0;
  if (unit.consumeInteger(10, count) || count == 0 || !(unit.empty() || units.contains(unit)))
    refuse(fmt::format("'{}' is not a size such as 1024, 4096B or 2MiB", text.str()));
  if (unit.empty() && !element)
    refuse(fmt::format("the type of its elements is unknown: write f32:{0} or the like for a "
                       "count, or {0}B for bytes",
                       count));
  uint64_t bytes = llvm::SaturatingMultiply(count, unit.empty() ? element->bytes : units.at(unit));
  if (bytes > maxBufferBytes)
    refuse(fmt::format("{} is more than a device holds", text.str()));
  if (element && bytes % element->bytes != 0)
    refuse(fmt::format("{} is not a whole number of {} elements", text.str(), element->name()));
  return bytes;
}

using Generator = std::function<uint64_t(uint64_t index)>;

/// Uses the engine's bits directly, since the standard distributions differ between libraries.
Generator randomElements(const NumberType& type, StringRef range, std::mt19937_64& random) {
  auto [low, high] = range.split(':');
  if (type.semantics) {
    auto bound = [&](StringRef text) {
      type.parse(text);
      return std::bit_cast<double>(findNumberType("f64")->parse(text));
    };
    double least = range.empty() ? -1 : bound(low), greatest = range.empty() ? 1 : bound(high);
    if (!(least <= greatest) || !std::isfinite(greatest - least))
      refuse(fmt::format("'{}' is not a range", range.str()));
    return [=, &type, &random](uint64_t) {
      return type.round(least + (greatest - least) * static_cast<double>(random() >> 11) * 0x1p-53);
    };
  }
  uint64_t least = range.empty() ? type.least : type.parse(low);
  uint64_t greatest = range.empty() ? type.greatest : type.parse(high);
  if (least - type.least > greatest - type.least)
    refuse(fmt::format("'{}' is not a range", range.str()));
  uint64_t choices = greatest - least + 1;
  return [=, &random](uint64_t) { return least + (choices == 0 ? random() : random() % choices); };
}

uint64_t readableFileSize(const fs::path& path) {
  std::error_code error;
  uint64_t size = fs::file_size(path, error);
  if (error || access(path.c_str(), R_OK) != 0)
    refuse(fmt::format("cannot read {}: {}", path.string(),
                       error ? error.message() : std::strerror(errno)));
  if (size == 0)
    refuse(path.string() + " is empty");
  return size;
}

class Binder {
public:
  Binder(const LaunchableKernel& kernel, const ArgumentOptions& options, const fs::path& scratch)
      : kernel(kernel), options(options), scratch(scratch) {
    for (const Parameter& parameter : kernel.parameters)
      result.bytes.resize(
          std::max<size_t>(result.bytes.size(), size_t{parameter.offset} + parameter.size));
  }

  size_t indexOf(const std::string& nameOrIndex) const {
    size_t index = 0;
    if (StringRef(nameOrIndex).getAsInteger(10, index)) {
      auto isNamed = [&](const Parameter& parameter) { return parameter.name == nameOrIndex; };
      if (llvm::count_if(kernel.parameters, isNamed) > 1)
        refuse(fmt::format("several parameters are named '{}': use an index", nameOrIndex));
      index = llvm::find_if(kernel.parameters, isNamed) - kernel.parameters.begin();
    }
    if (index >= kernel.parameters.size())
      refuse(fmt::format("there is no parameter '{}'", nameOrIndex));
    return index;
  }

  void bind(const Parameter& parameter, StringRef value, const fs::path& folder) {
    bool isPacked = value.starts_with("packed:");
    if ((isPacked || value.starts_with("struct:")) &&
        (!parameter.isPointer || parameter.size != pointerBytes))
      bindStruct(parameter, value.split(':').second, folder, isPacked);
    else if (value.starts_with("file:") && !parameter.isPointer && parameter.size != pointerBytes)
      bindBytes(parameter, folder / value.split(':').second.str());
    else if (isBuffer(value))
      bindBuffer(parameter, value, folder);
    else
      bindNumber(parameter, value);
  }

  void bindDefault(const Parameter& parameter) {
    if (parameter.isPointer)
      result.buffers.push_back({parameter.offset, options.defaultBufferBytes});
  }

  /// `target` is a parameter, followed for a struct by a dot and the number of one of its buffers.
  void addOutput(StringRef target, const fs::path& path) {
    auto [name, ordinalText] = target.rsplit('.');
    size_t ordinal = 0;
    if (ordinalText.getAsInteger(10, ordinal))
      name = target;
    const Parameter& parameter = kernel.parameters[indexOf(name.str())];
    fs::path folder = path.has_parent_path() ? path.parent_path() : ".";
    if (!path.has_filename() || fs::is_directory(path) ||
        access((fs::exists(path) ? path : folder).c_str(), W_OK) != 0)
      refuse(fmt::format("cannot write '{}'", path.string()));
    for (LaunchBuffer& buffer : result.buffers)
      if (buffer.offset - parameter.offset < parameter.size && ordinal-- == 0) {
        buffer.output = path;
        return;
      }
    refuse(fmt::format("{} is not a buffer, so it cannot be an output", target.str()));
  }

  LaunchArguments result;

private:
  void bindNumber(const Parameter& parameter, StringRef value) {
    if (parameter.isPointer)
      refuse("a pointer takes zeros:, fill:, iota:, random:, file: or null");
    const NumberType* type = takeType(value);
    if (type && parameter.type && type->semantics != parameter.type->semantics)
      refuse("the parameter is of type " + parameter.type->name());
    if (!type)
      type = parameter.type ? parameter.type : typeOfLiteral(value.trim(), parameter.size);
    if (!type || type->bytes != parameter.size)
      refuse(fmt::format("the parameter takes {} bytes", parameter.size));
    uint64_t bits = type->parse(value.trim());
    std::memcpy(&result.bytes[parameter.offset], &bits, parameter.size);
  }

  void bindBytes(const Parameter& parameter, const fs::path& path) {
    if (parameter.type || readableFileSize(path) != parameter.size)
      refuse(fmt::format("the parameter is no pointer, but a value of {} bytes", parameter.size));
    std::ifstream(path).read(reinterpret_cast<char*>(&result.bytes[parameter.offset]),
                             parameter.size);
  }

  void bindStruct(const Parameter& whole, StringRef members, const fs::path& folder,
                  bool isPacked) {
    uint32_t end = 0;
    uint32_t alignment = 1;
    for (StringRef member : llvm::split(members, ',')) {
      StringRef rest = member = member.trim();
      const NumberType* type = takeType(rest);
      if (!type && !isBuffer(member))
        refuse(fmt::format("the member '{}' needs a type, as in i32:1", member.str()));
      uint32_t size = type ? type->bytes : pointerBytes;
      uint32_t memberAlignment = isPacked ? 1 : size;
      end = llvm::alignTo(end, memberAlignment) + size;
      alignment = std::max(alignment, memberAlignment);
      if (end <= whole.size)
        bind({.offset = whole.offset + end - size, .size = size, .isPointer = !type}, member,
             folder);
    }
    if (llvm::alignTo(end, alignment) != whole.size)
      refuse(fmt::format("the members take {} bytes, and the parameter {}",
                         llvm::alignTo(end, alignment), whole.size));
  }

  void bindBuffer(const Parameter& parameter, StringRef value, const fs::path& folder) {
    // Hand-written kernels declare some of their pointers as plain 8-byte values.
    if (!parameter.isPointer && (parameter.size != pointerBytes || parameter.type))
      refuse("the parameter is not a pointer");
    StringRef kind = takeField(value);
    if (kind == "file") {
      fs::path path = folder / value.str();
      result.buffers.push_back({parameter.offset, readableFileSize(path), path});
      return;
    }
    if (kind != "null") {
      const NumberType* type = takeType(value);
      type = type ? type : parameter.type;
      LaunchBuffer buffer{parameter.offset, parseBufferBytes(takeField(value), type)};
      if (kind != "zeros")
        generate(buffer, kind, type ? *type : *findNumberType("u8"), value);
      result.buffers.push_back(buffer);
    }
    if (!value.empty() && kind != "fill" && kind != "random")
      refuse(fmt::format("'{}' is left over", value.str()));
  }

  void generate(LaunchBuffer& buffer, StringRef kind, const NumberType& type, StringRef detail) {
    // Seeded by its place, so that a buffer does not change with the other arguments.
    std::seed_seq seeds{options.dataSeed, options.dataSeed >> 32, uint64_t{buffer.offset}};
    std::mt19937_64 random(seeds);
    Generator element;
    if (kind == "random")
      element = randomElements(type, detail, random);
    else if (kind == "fill")
      element = [bits = type.parse(detail.trim())](uint64_t) { return bits; };
    else
      element = [&](uint64_t index) {
        return type.semantics ? type.round(static_cast<double>(index)) : index;
      };

    buffer.input = scratch / fmt::format("buffer-{}.bin", buffer.offset);
    std::ofstream file(buffer.input);
    for (uint64_t index = 0; file && index < buffer.bytes / type.bytes; ++index) {
      uint64_t bits = element(index);
      file.write(reinterpret_cast<const char*>(&bits), type.bytes);
    }
    if (!file.flush())
      throw std::runtime_error("cannot write " + buffer.input.string());
  }

  const LaunchableKernel& kernel;
  const ArgumentOptions& options;
  const fs::path& scratch;
};

} // namespace

LaunchArguments bindArguments(const LaunchableKernel& kernel, const LaunchRequest& request,
                              const ArgumentOptions& options, const fs::path& scratch) {
  Binder binder(kernel, options, scratch);
  std::string subject;
  try {
    // A later argument replaces an earlier one, so that the command line overrides a launch file.
    std::map<size_t, const Assignment*> assigned;
    size_t next = 0;
    for (const Assignment& argument : request.arguments) {
      subject = fmt::format("argument '{}': ", argument.value);
      size_t index =
          binder.indexOf(argument.parameter.empty() ? std::to_string(next) : argument.parameter);
      assigned[index] = &argument;
      next = index + 1;
    }
    for (auto [index, parameter] : llvm::enumerate(kernel.parameters)) {
      auto found = assigned.find(index);
      bool isGiven = found != assigned.end();
      subject =
          fmt::format("argument {}{}: ", index, isGiven ? ", '" + found->second->value + "'" : "");
      if (isGiven)
        binder.bind(parameter, StringRef(found->second->value).trim(), found->second->folder);
      else if (request.usesDefaults)
        binder.bindDefault(parameter);
      else
        refuse("missing; give it with --arg, or let --defaults make it zero");
    }
    for (const Assignment& output : request.outputs) {
      subject = fmt::format("output '{}': ", output.value);
      if (output.parameter.empty())
        refuse("write it as PARAMETER=FILE");
      binder.addOutput(output.parameter, output.folder / output.value);
    }
  } catch (const std::invalid_argument& error) {
    refuse(fmt::format("{}{}\nThe kernel is {}", subject, error.what(), kernel.signature()));
  }
  return std::move(binder.result);
}

} // namespace ldsrace::driver
