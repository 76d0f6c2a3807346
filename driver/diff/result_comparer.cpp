// A program may free a buffer or end at any time, so we keep a mirror of each that kernels write:
// it is read once in full, and then follows their writes.
#include "driver/diff/result_comparer.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

namespace ldsrace::diff {
namespace {

/// `bytes` holds the buffer from the offset `start` on.
void readInto(std::string& bytes, uint64_t start, CapturedRun& run, const Buffer& buffer,
              const Ranges& offsets) {
  forEachBatch(offsets, [&](std::span<const Range> batch) {
    std::string fresh = run.read(buffer, batch);
    size_t next = 0;
    for (Range range : batch)
      next += fresh.copy(&bytes[range.begin - start], range.size(), next);
  });
}

} // namespace

ResultComparer::ResultComparer(Both<CapturedRun*> runs, BufferComparer& comparer, bool followsAll)
    : sides{{{runs[0]}, {runs[1]}}}, comparer(comparer), followsAll(followsAll) {
  for (int side : {0, 1})
    runs[side]->onCopyOut = [this, side](const BufferPointer& buffer, Range offsets) {
      addCopy(side, buffer, offsets);
    };
}

/// Drops the mirrors that can no longer matter.
void ResultComparer::prune(Side& side) const {
  std::erase_if(side.outputs, [&](const auto& entry) {
    const Output& output = entry.second;
    return output.buffer->isFreed && !output.buffer->isExposed &&
           (!followsAll || (output.wasCopied ? ofCopies.copies != 0 : output.wasPassedOn));
  });
  side.outputsAfterPruning = side.outputs.size();
}

void ResultComparer::add(int which, const Launch& launch) {
  Side& side = sides[which];
  if (side.outputs.size() > 2 * side.outputsAfterPruning)
    prune(side);
  auto noteUse = [&](const BufferPointer& buffer) {
    side.used[{buffer->isExposed, buffer->memory.size()}].emplace(buffer->number, buffer->origin);
  };
  for (const BufferPointer& buffer : launch.arguments) {
    noteUse(buffer);
    if (auto output = side.outputs.find(buffer.get()); output != side.outputs.end())
      output->second.wasPassedOn = true;
  }

  for (const auto& [buffer, offsets] : launch.writes) {
    noteUse(buffer);
    Output& output = side.outputs[buffer.get()];
    side.overwroteCopied |= output.wasCopied;
    if ((std::exchange(buffer->mayBeRead, false) || buffer->isReadByGraph) && followsAll &&
        !output.bytes.empty())
      addEarlierRead(which, output);
    output.buffer = buffer;
    output.extent = {0, buffer->memory.size()};
    output.writer = {launch.number, launch.kernel};
    output.wasCopied = output.wasPassedOn = false;
    if (!followsAll && !buffer->isExposed)
      continue;
    bool isFirst = output.bytes.empty();
    output.bytes.resize(output.extent.size());
    readInto(output.bytes, 0, *side.run, *buffer, isFirst ? Ranges{output.extent} : offsets);
    for (Range range : offsets)
      output.written.add(range);
  }
}

void ResultComparer::addEarlierRead(int side, const Output& output) {
  auto& [unmatched, mismatch] = earlierReads[{output.extent.size(), output.buffer->exposedPeers}];
  if (unmatched[1 - side].empty())
    return unmatched[side].push_back(output);
  const Output& other = unmatched[1 - side].front();
  if (!mismatch)
    mismatch = side == 0 ? compareWritten(output, other) : compareWritten(other, output);
  unmatched[1 - side].pop_front();
}

void ResultComparer::judgeEarlierReads(Conclusion& conclusion) const {
  for (const auto& [unmatched, mismatch] : llvm::make_second_range(earlierReads)) {
    int side = unmatched[0].empty() ? 1 : 0;
    if (!unmatched[side].empty()) {
      conclusion.obstacle = fmt::format(
          "the {} program's host may read {} between two writes more often than the other's does",
          side == 0 ? "first" : "second", unmatched[side].front().buffer->description());
    } else if (!conclusion.mismatch) {
      conclusion.mismatch = mismatch;
    }
  }
}

void ResultComparer::addCopy(int which, const BufferPointer& buffer, Range offsets) {
  Side& side = sides[which];
  Kept copy = {buffer, offsets};
  if (auto output = side.outputs.find(buffer.get()); output != side.outputs.end()) {
    output->second.wasCopied = true;
    copy.writer = output->second.writer;
    side.launchesCopiedFrom.insert(copy.writer.launch);
  }
  if (!ofCopies.obstacle.empty())
    return;
  if (!ofCopies.mismatch) {
    copy.bytes.resize(offsets.size());
    readInto(copy.bytes, offsets.begin, *side.run, *buffer, {offsets});
  }
  side.copies.push_back(std::move(copy));
  if (sides[1 - which].copies.empty())
    return;

  const Kept &a = sides[0].copies.front(), &b = sides[1].copies.front();
  ++ofCopies.copies;
  if (a.extent.size() != b.extent.size())
    ofCopies.obstacle =
        fmt::format("copy {} to the host has {} bytes in one program and {} in the other",
                    ofCopies.copies, a.extent.size(), b.extent.size());
  else if (!ofCopies.mismatch)
    ofCopies.mismatch = compare({&a, &b}, {{0, a.extent.size()}});
  for (Side& each : sides)
    each.copies.pop_front();
}

std::optional<Mismatch> ResultComparer::compare(Both<const Kept*> kept, const Ranges& offsets) {
  auto contentsOf = [&](int side) {
    return Contents{kept[side]->buffer.get(), &sides[side].run->buffers(), kept[side]->extent,
                    [&bytes = kept[side]->bytes](std::span<const Range> ranges) {
                      std::string parts;
                      for (Range range : ranges)
                        parts.append(bytes, range.begin, range.size());
                      return parts;
                    }};
  };
  std::optional<Difference> difference = comparer.compare({contentsOf(0), contentsOf(1)}, offsets);
  if (!difference)
    return std::nullopt;
  return Mismatch{
      {kept[0]->writer, kept[1]->writer},
      {kept[0]->buffer, kept[1]->buffer},
      {kept[0]->extent.begin + difference->offset, kept[1]->extent.begin + difference->offset},
      *difference};
}

std::optional<Mismatch> ResultComparer::compareWritten(const Output& a, const Output& b) {
  Ranges written = a.written.list();
  llvm::append_range(written, b.written.list());
  return compare({&a, &b}, capture::merged(std::move(written)));
}

bool ResultComparer::isResult(int side, const Buffer& buffer) const {
  auto output = sides[side].outputs.find(&buffer);
  return output != sides[side].outputs.end() &&
         (output->second.wasCopied || !output->second.wasPassedOn);
}

bool ResultComparer::isScratch(int side, const Output& output) const {
  const Buffer& buffer = *output.buffer;
  const CapturedRun& other = *sides[1 - side].run;
  // If the other program uses as many such buffers, it left this one's counterpart unwritten.
  auto countOn = [&](const Side& each) {
    auto found = each.used.find({buffer.isExposed, buffer.memory.size()});
    return found != each.used.end() ? found->second.size() : 0;
  };
  if (countOn(sides[side]) <= countOn(sides[1 - side]))
    return false;
  if (buffer.isExposed)
    return output.wasPassedOn && !buffer.mayBeRead && !buffer.isReadByGraph;
  // Kernels are not given variables. One that is back at zero is a counter.
  if (buffer.number == 0 && other.hasVariable(buffer.origin) &&
      output.bytes.find_first_not_of('\0') != std::string::npos)
    return false;
  return sides[side].launchesCopiedFrom.contains(output.writer.launch);
}

/// Buffers of one size are matched in the order of their allocation.
void ResultComparer::compareOutputs(Conclusion& conclusion, bool includingCopied,
                                    bool launchesAgree) {
  std::map<std::pair<bool, uint64_t>, Both<std::vector<const Output*>>> groups;
  for (int side : {0, 1})
    for (const Output& output : llvm::make_second_range(sides[side].outputs)) {
      bool isLast = output.wasCopied ? includingCopied : !output.wasPassedOn;
      bool isExposed = output.buffer->isExposed;
      // A copy may take only part of what the host can read.
      if (!output.bytes.empty() && (isExposed || (isLast && !launchesAgree)))
        groups[{!isLast, output.extent.size()}][side].push_back(&output);
    }

  for (auto& outputs : llvm::make_second_range(groups)) {
    for (auto& list : outputs)
      std::ranges::sort(
          list, {}, [](const Output* o) { return std::tie(o->buffer->number, o->buffer->origin); });
    if (outputs[0].size() == outputs[1].size()) {
      for (auto [a, b] : llvm::zip(outputs[0], outputs[1])) {
        ++conclusion.buffers;
        if (conclusion.mismatch || (launchesAgree && a->buffer->pair == b->buffer->pair))
          continue;
        conclusion.mismatch = compareWritten(*a, *b);
      }
      continue;
    }
    for (int side : {0, 1})
      for (const Output* output : outputs[side])
        if (!launchesAgree &&
            (includingCopied || !output->wasCopied || output->buffer->mayBeRead ||
             output->buffer->isReadByGraph) &&
            ((includingCopied && !output->buffer->isExposed) || !outputs[1 - side].empty() ||
             !isScratch(side, *output)))
          conclusion.obstacle = fmt::format(
              "{}, which launch {} of the {} program wrote, has no counterpart",
              output->buffer->description(), output->writer.launch, side == 0 ? "first" : "second");
  }
}

ResultComparer::Conclusion ResultComparer::conclude(bool launchesAgree) {
  if (ofCopies.obstacle.empty() && sides[0].copies.size() != sides[1].copies.size())
    ofCopies.obstacle = fmt::format("one program makes {} copies to the host and the other {}",
                                    ofCopies.copies + sides[0].copies.size(),
                                    ofCopies.copies + sides[1].copies.size());
  bool copiesCorrespond = ofCopies.obstacle.empty();
  Conclusion conclusion = copiesCorrespond ? ofCopies : Conclusion();
  compareOutputs(conclusion, /*includingCopied=*/!copiesCorrespond,
                 launchesAgree && copiesCorrespond);
  // Where only one program copies, the other has its results in memory that the host can read.
  bool bothCopy = ofCopies.copies != 0;
  if (!copiesCorrespond && (bothCopy || !followsAll || !conclusion.obstacle.empty() ||
                            sides[0].overwroteCopied || sides[1].overwroteCopied))
    conclusion.obstacle = ofCopies.obstacle;
  if (!launchesAgree)
    judgeEarlierReads(conclusion);
  for (const Side& side : sides)
    if (const std::string& way = side.run->summary().unseenCopy; !launchesAgree && !way.empty())
      conclusion.obstacle = "device memory may reach the host unseen, through " + way;
  if (conclusion.obstacle.empty() && !launchesAgree && conclusion.copies + conclusion.buffers == 0)
    conclusion.obstacle = "neither program has a result";
  return conclusion;
}

} // namespace ldsrace::diff
