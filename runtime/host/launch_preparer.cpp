#include "runtime/host/launch_preparer.h"

#include <fmt/format.h>

namespace ldsrace::runtime {
namespace {

using Status = report::KernelCoverage::Status;

uint32_t staticLdsBytesOf(const void* kernel, bool isHostStub) {
  if (isHostStub) {
    hipFuncAttributes attributes{};
    HIP_REQUIRE(hipFuncGetAttributes, &attributes, kernel);
    return attributes.sharedSizeBytes;
  }
  int bytes = 0;
  HIP_REQUIRE(hipFuncGetAttribute, &bytes, HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
              static_cast<hipFunction_t>(const_cast<void*>(kernel)));
  return bytes;
}

CodeModule::Variable requireVariable(CodeModule& module, int device, const std::string& name,
                                     size_t leastBytes) {
  std::optional<CodeModule::Variable> variable = module.findVariable(device, name);
  if (!variable || variable->bytes < leastBytes)
    throw std::runtime_error("its code object lacks " + name);
  return *variable;
}

std::string unitSymbol(uint64_t id) { return fmt::format("{}{:016x}", unitSymbolPrefix, id); }

} // namespace

void LaunchPreparer::addModule(const void* handle, CodeModule module) {
  modules[handle] = std::make_shared<CodeModule>(std::move(module));
}

void LaunchPreparer::removeModule(const void* handle) {
  // Its kernels stay until their handles are used again, so that unloading takes constant time.
  if (auto removed = modules.extract(handle))
    removed.mapped()->markUnregistered();
}

void LaunchPreparer::addKernel(const void* kernel, const void* moduleHandle, const char* symbol) {
  auto module = modules.find(moduleHandle);
  if (module == modules.end()) {
    kernels[kernel] = {.symbol = symbol};
    return;
  }
  Kernel& known = kernels[kernel];
  bool isHostStub = module->second->isFatBinary();
  // Units that instantiate the same template share a host stub, and HIP keeps the first.
  bool isTaken =
      known.module == module->second || (known.isHostStub && known.module->isRegistered());
  if (!isTaken)
    known = {symbol, module->second, isHostStub};
}

void LaunchPreparer::addAlias(const void* function, const void* kernel) {
  if (auto known = kernels.find(kernel); known != kernels.end())
    kernels[function] = {known->second.symbol, known->second.module};
}

void LaunchPreparer::forgetDevice(int device) {
  shadows.erase(device);
  for (auto& entry : modules)
    entry.second->forgetDevice(device);
  for (auto& entry : kernels)
    entry.second.attachments.erase(device);
}

DeviceShadow& LaunchPreparer::shadowOf(int device) {
  return shadows.try_emplace(device, device).first->second;
}

uint32_t LaunchPreparer::idOf(Journal& journal, const Journal::Kernel& kernel) {
  uint32_t& id = ids[{kernel.symbol, kernel.firstSite, kernel.status, kernel.problem}];
  if (id == 0)
    id = journal.addKernel(kernel);
  return id;
}

std::optional<FunctionRecord> LaunchPreparer::readRecord(const Target& target,
                                                         const std::string& symbol) {
  auto variable = target.module.findVariable(target.device, symbol + functionSymbolSuffix);
  if (!variable)
    return std::nullopt;
  FunctionRecord record{};
  shadowOf(target.device)
      .read(&record, variable->address, std::min(variable->bytes, sizeof record));
  if (record.version != layoutVersion)
    throw std::runtime_error("it was built with another version of ldsrace");
  return record;
}

const Journal::Unit& LaunchPreparer::readUnit(const Target& target, uint64_t unitId) {
  const Journal::Unit*& unit = units[unitId];
  if (unit == nullptr) {
    auto variable =
        requireVariable(target.module, target.device, unitSymbol(unitId), sizeof(UnitRecord));
    std::string text(variable.bytes - sizeof(UnitRecord), '\0');
    shadowOf(target.device).read(text.data(), variable.address + sizeof(UnitRecord), text.size());
    unit = &target.journal.addUnit(text.substr(0, text.find('\0')));
  }
  return *unit;
}

void LaunchPreparer::attachUnit(const Target& target, uint64_t unitId, bool withImports,
                                std::set<uint64_t>& visited) {
  if (!visited.insert(unitId).second)
    return;
  const Journal::Unit& unit = readUnit(target, unitId);
  if (!target.module.isAttached(target.device, unitId)) {
    DeviceShadow& shadow = shadowOf(target.device);
    auto write = [&](const std::string& symbol, const auto& value) {
      auto variable = requireVariable(target.module, target.device, symbol, sizeof value);
      shadow.write(variable.address, &value, sizeof value);
    };
    write(contextSymbol, shadow.context(target.journal.counters().findings, options));
    write(unitSymbol(unitId), UnitRecord{unit.firstSite});
    target.module.markAttached(target.device, unitId);
  }
  if (!withImports)
    return;
  for (const std::string& function : unit.table.importedFunctions) {
    std::optional<FunctionRecord> record = readRecord(target, function);
    if (!record)
      throw std::runtime_error(fmt::format("it may call {}, which was built without the plugin",
                                           report::demangle(function)));
    attachUnit(target, record->unitId, withImports, visited);
  }
}

void LaunchPreparer::instrument(const Target& target, Journal::Kernel& kernel) {
  std::optional<FunctionRecord> record = readRecord(target, kernel.symbol);
  if (!record)
    throw std::runtime_error("it was built without the plugin");
  const Journal::Unit& unit = readUnit(target, record->unitId);
  kernel.firstSite = unit.firstSite;
  const SiteTable::Kernel* entry = unit.table.findKernel(kernel.symbol);
  if (entry == nullptr)
    throw std::runtime_error("its site table is damaged");
  if (!entry->problem.empty())
    throw std::runtime_error(entry->problem);

  // Even a kernel without LDS can hand out a pointer to a function of its unit.
  std::set<uint64_t> visited;
  if (entry->instrumented || !unit.table.sites.empty())
    attachUnit(target, record->unitId, entry->callsOtherUnits, visited);
  kernel.status = entry->instrumented ? Status::Checked : Status::NoLds;
  if (!entry->instrumented)
    return;
  record->kernelId = idOf(target.journal, kernel);
  record->firstVariable = target.journal.kernel(record->kernelId).firstVariable;
  auto variable = requireVariable(target.module, target.device,
                                  kernel.symbol + functionSymbolSuffix, sizeof *record);
  shadowOf(target.device).write(variable.address, &*record, sizeof *record);
}

LaunchPreparer::Attachment LaunchPreparer::attach(Journal& journal, const void* handle,
                                                  Kernel& kernel, int device) {
  Attachment result = {.kernel = {kernel.symbol, Status::Excluded}};
  try {
    if (!options.excludes(kernel.symbol))
      runAside(device, [&] {
        if (!kernel.module)
          throw std::runtime_error("it was not loaded by hipModuleLoad or as a fat binary");
        result.staticLdsBytes = staticLdsBytesOf(handle, kernel.isHostStub);
        instrument({journal, *kernel.module, device}, result.kernel);
      });
  } catch (const std::runtime_error& error) {
    result.kernel.status = Status::Unchecked;
    result.kernel.problem = error.what();
  }
  result.id = idOf(journal, result.kernel);
  return result;
}

uint32_t LaunchPreparer::prepare(Journal& journal, const Launch& launch, int device) {
  Kernel& kernel = kernels.try_emplace(launch.kernel, Kernel{"(unknown)"}).first->second;
  auto found = kernel.attachments.find(device);
  if (found == kernel.attachments.end())
    found =
        kernel.attachments.emplace(device, attach(journal, launch.kernel, kernel, device)).first;
  const Attachment& attachment = found->second;
  if (!attachment.staticLdsBytes)
    return attachment.id;

  uint32_t ldsBytes = std::min<size_t>(*attachment.staticLdsBytes + launch.dynamicLdsBytes, ~0U);
  if (attachment.kernel.status == Status::Unchecked && ldsBytes == 0)
    return idOf(journal, {kernel.symbol, Status::NoLds});
  if (attachment.kernel.status == Status::Checked && !shadowOf(device).hasPoolFor(ldsBytes)) {
    try {
      runAside(device, [&] { shadowOf(device).addPoolFor(ldsBytes); });
    } catch (const std::runtime_error& error) {
      return idOf(journal, {kernel.symbol, Status::Unchecked, error.what()});
    }
  }
  return attachment.id;
}

} // namespace ldsrace::runtime
