#pragma once

#include "options.hpp"
#include "report.hpp"

namespace muntin::cli {

RunReport run(const Options& options);
BenchReport bench(const Options& options);
ProfileReport profile(const Options& options);
InspectReport inspect(const Options& options);
InfoReport info();

}  // namespace muntin::cli
