// How a process that runs on the simulator is configured, and how it tells the driver what
// happened.
#pragma once

namespace ldsrace::sim::environment {

/// A number that varies the order and the time slices of waves.
inline constexpr const char* seed = "LDSRACE_SIM_SEED";
/// How many host threads run workgroups. The default is one per core.
inline constexpr const char* threads = "LDSRACE_SIM_THREADS";
/// If 1, each load delivers its result only at the wait that covers it.
inline constexpr const char* lateLoads = "LDSRACE_SIM_LATE_LOADS";
/// How many devices there are, from 1 (the default) to 8.
inline constexpr const char* devices = "LDSRACE_SIM_DEVICES";
/// If 1, the waves of a workgroup take turns after every instruction.
inline constexpr const char* lockstep = "LDSRACE_SIM_LOCKSTEP";
/// If 1, a wave runs until it waits, so that two builds of a program have the same schedule.
inline constexpr const char* longSlices = "LDSRACE_SIM_LONG_SLICES";
/// If 1, float sums and products that should round to the nearest round up, and if 2, down.
inline constexpr const char* rounding = "LDSRACE_SIM_ROUNDING";
/// If 0, only AVX2 is used, also where the host has AVX-512.
inline constexpr const char* avx512 = "LDSRACE_SIM_AVX512";
/// How many bytes past the end of each allocation a kernel may touch. The default is 0.
inline constexpr const char* padding = "LDSRACE_SIM_PADDING";
/// If 1, managed and pinned memory is mapped so that `ldsraceWasTouched` can watch it.
inline constexpr const char* watchable = "LDSRACE_SIM_WATCHABLE";
/// A file to which each message of device `printf` is also appended, with a null byte.
inline constexpr const char* printfCopy = "LDSRACE_SIM_PRINTF_COPY";
/// If 1, the observer checks the kernels that were built without the plugin.
inline constexpr const char* observe = "LDSRACE_SIM_OBSERVE";
/// A file to which every process appends events, one JSON object per line:
///   {"event": "kernel", "name": MANGLED}    before the first launch of each kernel
///   {"event": "fault", "message": TEXT}     the run was stopped, or a HIP call is not implemented
///   {"event": "stats", "launches": N, "wave_instructions": N, "kernel_seconds": S}    at exit
///   {"event": "observing", "name": MANGLED, "has_lds": B}
///                                           before each launch that the observer checks
///   {"event": "observed", "name": MANGLED, "access_sites": N, "barrier_sites": N}
///                                           when such a launch has run to its end; with
///                                           "findings_full": true if findings were dropped
///   {"event": "finding", "finding": TEXT}   as observers/finding_json.h writes it; counts add up
inline constexpr const char* eventLog = "LDSRACE_SIM_LOG";

} // namespace ldsrace::sim::environment
