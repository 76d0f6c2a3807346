#include "driver/diff/captured_run.h"

#include "driver/simulator_log.h"
#include "runtime/proven_copy.h"
#include "simulator/environment.h"

#include <fmt/ranges.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Endian.h>
#include <llvm/Support/MemoryBuffer.h>

#include <csignal>
#include <fstream>
#include <poll.h>
#include <sys/socket.h>

namespace ldsrace::diff {
namespace {

using capture::Message;

volatile std::sig_atomic_t isInterrupted = 0;

/// So that the programs are ended and the scratch folders removed.
void catchInterruptions() {
  for (int number : {SIGHUP, SIGINT, SIGTERM})
    if (std::signal(number, [](int) { isInterrupted = 1; }) == SIG_IGN)
      std::signal(number, SIG_IGN);
}

/// With -fgpu-rdc, a local symbol ends in a hash of the compiler's command line.
std::string withoutUnitHash(llvm::StringRef symbols) {
  auto lines = llvm::map_range(llvm::split(symbols, '\n'), [](llvm::StringRef symbol) {
    return symbol.split(".intern.").first.split(".static.").first;
  });
  return llvm::join(llvm::to_vector(lines), "\n");
}

std::string lastLinesOf(const std::string& path) {
  constexpr size_t mostBytes = 1000;
  auto file = llvm::MemoryBuffer::getFile(path);
  llvm::StringRef text = file ? (*file)->getBuffer() : "";
  return (text.size() > mostBytes ? text.take_back(mostBytes).split('\n').second : text)
      .rtrim()
      .str();
}

} // namespace

std::string Launch::description() const {
  auto names = llvm::map_to_vector(
      llvm::split(kernel, '\n'), [](llvm::StringRef name) { return report::demangle(name.str()); });
  return fmt::format("launch {}, of {}{}", number, names.size() > 1 ? "a graph with " : "",
                     fmt::join(names, ", "));
}

void RunSummary::addWorkOf(const RunSummary& earlier) {
  launches += earlier.launches;
  bytesWritten += earlier.bytesWritten;
  for (const auto& [kernel, count] : earlier.launchesByKernel)
    launchesByKernel[kernel] += count;
  features.insert(earlier.features.begin(), earlier.features.end());
}

CapturedRun::CapturedRun(const Program& program)
    : program(program), prepared(program.words, program.options) {
  if (!prepared.canStart()) {
    facts.gaps.push_back(driver::PreparedRun::noGpu());
    hasEnded = true;
    return;
  }
  driver::Command& command = prepared.command;
  command.logFile = prepared.folder() / "output";
  command.environment[capture::socketVariable] = prepared.folder() / "socket";
  command.environment[sim::environment::observe] = "0";
  if (!capture::isSet(capture::scanVariable))
    command.environment[sim::environment::printfCopy] = prepared.folder() / "printed";
  // With more, the order of atomics would change from one run to the next.
  command.environment[sim::environment::threads] = "1";
  if (!prepared.isSimulated)
    command.environment[capture::scanVariable] = "1";
  command.environment.insert(program.environment.begin(), program.environment.end());
  listener = capture::Channel::listenAt(command.environment[capture::socketVariable]);
  catchInterruptions();
  process.emplace([&] { return driver::runProcess(command); });
}

void CapturedRun::addGap(const std::string& code, const std::string& text) {
  report::Gap gap = {code, fmt::format("{}: {}", program.label, text)};
  if (!llvm::is_contained(facts.gaps, gap))
    facts.gaps.push_back(gap);
}

std::optional<Message> CapturedRun::receive() {
  while (true) {
    std::array<pollfd, 3> sources = {{{listener->descriptor(), POLLIN},
                                      {connection ? connection->descriptor() : -1, POLLIN},
                                      {process->descriptor(), POLLIN}}};
    if (isInterrupted != 0)
      throw std::runtime_error("the comparison was interrupted");
    if (poll(sources.data(), sources.size(), -1) < 0)
      continue;
    if (sources[0].revents != 0) {
      capture::Channel accepted(accept4(listener->descriptor(), nullptr, nullptr, SOCK_CLOEXEC));
      if (std::exchange(wasConnected, true))
        addGap("uncaptured_launch",
               "more than one process uses HIP, and only the first is followed");
      else
        connection = std::move(accepted);
    } else if (sources[1].revents != 0) {
      if (std::optional<Message> message = connection->receive())
        return message;
      connection.reset();
    } else {
      return std::nullopt;
    }
  }
}

std::optional<Launch> CapturedRun::nextLaunch() {
  if (std::exchange(standsStill, false) && connection)
    connection->send({Message::Kind::Resume});
  while (!hasEnded) {
    std::optional<Message> message = receive();
    if (!message) {
      conclude();
    } else if (message->kind == Message::Kind::Launched) {
      standsStill = true;
      return launchOf(*message);
    } else {
      handle(*message);
    }
  }
  return std::nullopt;
}

std::string CapturedRun::read(const Buffer& buffer, std::span<const Range> offsets) {
  Ranges addresses;
  for (Range range : offsets)
    addresses.push_back({buffer.memory.begin + range.begin, buffer.memory.begin + range.end});
  if (!connection)
    throw ProgramLost();
  connection->send({.kind = Message::Kind::Read, .data = capture::packed(addresses)});
  std::optional<Message> answer = connection->receive();
  if (!answer)
    throw ProgramLost();
  return std::move(answer->data);
}

void CapturedRun::handle(const Message& message) {
  BufferPointer buffer = knownBuffers.find(message.memory.begin);
  switch (message.kind) {
  case Message::Kind::Allocated:
  case Message::Kind::Variable:
    return addBuffer(message);
  case Message::Kind::Freed:
    if (buffer)
      buffer->isFreed = true;
    return;
  case Message::Kind::Exposed:
  case Message::Kind::CopiedByGraph:
    if (buffer && !buffer->isFreed)
      expose(*buffer, message.kind == Message::Kind::CopiedByGraph);
    else
      exposedAddresses.insert(message.memory.begin);
    return;
  case Message::Kind::MayBeRead:
    if (buffer)
      buffer->mayBeRead = true;
    return;
  case Message::Kind::Code:
    return answerCode(message.data);
  case Message::Kind::Kernel:
    return answerKernel(message.name);
  case Message::Kind::Arguments:
    arguments = message.data;
    return;
  case Message::Kind::CopyOut:
    facts.hostChoices.addCopy(message.memory, 0, knownBuffers);
    if (buffer && onCopyOut)
      onCopyOut(buffer, knownBuffers.split(message.memory).at(0).second);
    return connection->send({Message::Kind::Resume});
  case Message::Kind::CopyOnDevice:
    return noteCopyOnDevice(message);
  case Message::Kind::UnseenCopy:
    facts.unseenCopy = message.name;
    return;
  case Message::Kind::HostNode:
    hasHostNodes = true;
    return;
  case Message::Kind::HostWrote:
    try {
      noteHostWrites(capture::unpacked(message.data));
    } catch (const ProgramLost&) {
      return addGap("uncaptured_launch", "it ended while its memory was being read");
    }
    return connection->send({Message::Kind::Resume});
  case Message::Kind::Printed:
    for (llvm::StringRef line : llvm::split(message.data, '\n'))
      if (!line.empty())
        facts.printed.push_back(line.str());
    return;
  default:
    return addGap("uncaptured_launch", message.name);
  }
}

void CapturedRun::expose(Buffer& buffer, bool byGraph) {
  if (!std::exchange(buffer.isExposed, true))
    buffer.exposedPeers = exposedBySize[buffer.memory.size()]++;
  buffer.isReadByGraph |= byGraph;
  checkRelay(buffer);
}

void CapturedRun::checkRelay(const Buffer& buffer) {
  if (buffer.isReadByGraph && buffer.isCopyTarget)
    facts.unseenCopy = "a copy to " + buffer.description() + ", from which a graph copies";
}

void CapturedRun::noteCopyOnDevice(const Message& message) {
  uint64_t address = capture::unpacked(message.data).at(0).begin;
  facts.hostChoices.addCopy(message.memory, address, knownBuffers);
  BufferPointer source = knownBuffers.find(message.memory.begin);
  if (BufferPointer target = knownBuffers.find(address); source && target && !source->isExposed) {
    target->isCopyTarget = true;
    checkRelay(*target);
  }
}

void CapturedRun::noteHostWrites(const Ranges& addresses) {
  hostHasSeenResults = true;
  std::map<BufferPointer, Ranges> written;
  for (Range range : addresses)
    for (const auto& [buffer, offsets] : knownBuffers.split(range))
      written[buffer].push_back(offsets);
  for (const auto& [buffer, offsets] : written)
    facts.hostChoices.addWrite(facts.launches, *buffer,
                               read(*buffer, Ranges{{0, buffer->memory.size()}}), offsets,
                               knownBuffers);
}

void CapturedRun::noteArguments(const ProgramCode::Kernel& kernel) {
  std::string withoutPadding(arguments.size(), 0);
  for (const ProgramCode::Parameter& parameter : kernel.parameters)
    for (uint64_t at = parameter.bytes.begin;
         at < std::min<uint64_t>(parameter.bytes.end, arguments.size()); ++at)
      if (scalarAt(*parameter.type, at - parameter.bytes.begin).type != nullptr)
        withoutPadding[at] = arguments[at];
  // Hidden arguments follow, and depend on the build.
  withoutPadding.resize(kernel.parameters.empty() ? 0 : kernel.parameters.back().bytes.end);
  facts.hostChoices.addArguments(withoutPadding, knownBuffers);
}

void CapturedRun::addBuffer(const Message& message) {
  auto buffer = std::make_shared<Buffer>(Buffer{message.memory, 0, withoutUnitHash(message.name)});
  if (message.kind == Message::Kind::Variable) {
    buffer->namesakes = variablesBySymbol[buffer->origin]++;
    auto exposed = exposedAddresses.lower_bound(message.memory.begin);
    if (exposed != exposedAddresses.end() && *exposed < message.memory.end)
      expose(*buffer, /*byGraph=*/true);
    untypedVariables.emplace_back(buffer, message.name);
  } else {
    buffer->number = ++allocations;
  }
  knownBuffers.add(buffer);
}

void CapturedRun::answerCode(const std::string& bytes) {
  Message answer = {Message::Kind::Answer};
  try {
    answer.data = llvm::join(code.add(bytes), "\n");
  } catch (const std::runtime_error& error) {
    addGap("uncaptured_launch", error.what());
  }
  connection->send(answer);
}

void CapturedRun::answerKernel(const std::string& symbol) {
  Ranges parameters;
  if (const ProgramCode::Kernel* kernel = code.findKernel(symbol))
    for (const ProgramCode::Parameter& parameter : kernel->parameters)
      parameters.push_back(parameter.bytes);
  connection->send({.kind = Message::Kind::Answer, .data = capture::packed(parameters)});
}

void CapturedRun::viewThroughArguments(Launch& launch, const ProgramCode::Kernel& kernel) {
  for (auto [index, parameter] : llvm::enumerate(kernel.parameters))
    for (uint64_t at = llvm::alignTo(parameter.bytes.begin, 8);
         at + 8 <= std::min<uint64_t>(parameter.bytes.end, arguments.size()); at += 8) {
      uint64_t address = llvm::support::endian::read64le(&arguments[at]);
      BufferPointer buffer = knownBuffers.find(address);
      if (!buffer || buffer->isFreed)
        continue;
      std::string name = parameter.name.empty() ? fmt::format("argument{}", index) : parameter.name;
      const ValueType* type = scalarAt(*parameter.type, at - parameter.bytes.begin, &name).type;
      if (type == nullptr)
        continue;
      if (!llvm::is_contained(launch.arguments, buffer))
        buffer->views.clear();
      launch.arguments.push_back(buffer);
      buffer->views[address - buffer->memory.begin] = {
          name, type->kind == ValueType::Kind::Pointer ? type->element : &ValueType::unknown()};
    }
}

bool CapturedRun::takeAsNote(const Buffer& buffer) {
  llvm::StringRef symbol = buffer.origin;
  if (symbol.consume_front(fpsan::featurePrefix) && !symbol.empty()) {
    facts.features.insert(static_cast<fpsan::Feature>(symbol.front()));
    return true;
  }
  if (!symbol.consume_front(fpsan::noRulePrefix))
    return false;
  facts.operationsWithoutRule.insert(symbol.str());
  return true;
}

Launch CapturedRun::launchOf(const Message& message) {
  llvm::StringRef name = runtime::sourceKernelOf(message.name);
  Launch launch = {++facts.launches, withoutUnitHash(name)};
  for (const auto& [variable, symbol] : std::exchange(untypedVariables, {})) {
    const ValueType& type = code.typeOfVariable(symbol);
    variable->views[0] = {report::demangle(variable->origin), &type,
                          type.bytes != variable->memory.size()};
  }
  for (llvm::StringRef symbol : llvm::split(name, '\n')) {
    ++facts.launchesByKernel[withoutUnitHash(symbol)];
    const ProgramCode::Kernel* kernel = code.findKernel(symbol.str());
    if (kernel == nullptr)
      addGap("uncaptured_launch",
             fmt::format("the code of kernel {} was not seen", report::demangle(symbol.str())));
    else
      viewThroughArguments(launch, *kernel);
    if (kernel != nullptr && hostHasSeenResults)
      noteArguments(*kernel);
    if (kernel == nullptr || !kernel->hasFpsan)
      facts.kernelsWithoutFpsan.insert(symbol.str());
  }

  // What lies in no buffer is the runtime's own, or reaches the host only through a kernel.
  for (Range written : capture::unpacked(message.data))
    for (auto& [buffer, offsets] : knownBuffers.split(written)) {
      if (takeAsNote(*buffer))
        continue;
      buffer->isReadByGraph |= hasHostNodes && buffer->isExposed;
      if (launch.writes.empty() || launch.writes.back().buffer != buffer)
        launch.writes.push_back({buffer});
      launch.writes.back().offsets.push_back(offsets);
      facts.bytesWritten += offsets.size();
    }
  std::ranges::sort(launch.writes, {}, [](const Launch::Writes& writes) {
    return std::tie(writes.buffer->number, writes.buffer->origin);
  });
  return launch;
}

void CapturedRun::conclude() {
  hasEnded = true;
  driver::ProcessEnd end = process->wait();
  driver::SimulatorLog log = driver::SimulatorLog::read(prepared.simulatorLog());
  for (const std::string& fault : log.faults)
    addGap("simulator_fault", fault);
  std::vector<report::Gap> ending;
  if (log.faults.empty())
    ending = driver::gapsOfEnd(end, program.options);
  for (const report::Gap& gap : ending) {
    if (gap.code == "program_failed" ||
        (gap.code == "program_crashed" && end.returnCode == -SIGABRT))
      facts.refusal = {gap.code, fmt::format("{}: {}", program.label, gap.text)};
    else
      addGap(gap.code, gap.text);
  }
  for (const std::string& kernel : log.kernels)
    if (facts.gaps.empty() && !facts.launchesByKernel.contains(withoutUnitHash(kernel)))
      addGap("uncaptured_launch", fmt::format("kernel {} ran unseen", report::demangle(kernel)));
  std::ifstream printed(prepared.folder() / "printed");
  for (std::string text; std::getline(printed, text, '\0');)
    facts.printed.push_back(text);
  std::ranges::sort(facts.printed);
  facts.lastOutput = lastLinesOf(prepared.command.logFile);
}

} // namespace ldsrace::diff
