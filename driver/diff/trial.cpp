#include "driver/diff/trial.h"

#include "simulator/environment.h"

namespace ldsrace::diff {

Trial::Trial(const DiffOptions& options, Subject& subject, Arithmetic arithmetic)
    : subject(subject), rules{.arithmetic = arithmetic,
                              .allowsOtherLaunches = !options.sources[1].empty() ||
                                                     options.flags[0] != options.flags[1],
                              .allowsOtherPartialResults = options.arithmetic != Arithmetic::Real,
                              .comparesOnlyResults = options.comparesOnlyResults,
                              .runsToEnd = arithmetic != options.arithmetic} {
  Both<Side> sides = sidesOf(options, arithmetic);
  std::optional built =
      buildBoth(sides, scratch.path(), std::bind_front(&Subject::compile, &subject));
  if (!built)
    throw BuildFailed();
  products = *built;
  programs = {{{sides[0].label, {}, sides[0].run}, {sides[1].label, {}, sides[1].run}}};
  if (rules.mayDifferByDesign())
    for (Program& program : programs)
      program.environment[sim::environment::watchable] = "1";
}

Comparison Trial::compare(std::optional<Tolerance> tolerance, const Both<Environment>& environments,
                          bool runsToEnd) const {
  Both<Program> both = programs;
  for (int side : {0, 1})
    both[side].environment.insert(environments[side].begin(), environments[side].end());
  ComparisonRules tolerant = rules;
  tolerant.tolerance = std::move(tolerance);
  tolerant.runsToEnd |= runsToEnd;
  return subject.compare(both, products, tolerant);
}

Comparison Trial::compareWithRounded(int side, int direction, Tolerance tolerance) const {
  Both<Program> twins = {programs[side], programs[side]};
  twins[0].options.device = twins[1].options.device = "sim";
  twins[1].label += direction == 1 ? ", rounding up" : ", rounding down";
  twins[1].environment[sim::environment::rounding] = std::to_string(direction);
  twins[1].options.seed = twins[0].options.seed.value_or(0) + direction;
  return subject.compare(twins, {products[side], products[side]},
                         {.runsToEnd = true, .tolerance = std::move(tolerance)});
}

} // namespace ldsrace::diff
