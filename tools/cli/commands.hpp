#pragma once

#include "options.hpp"
#include "report.hpp"

namespace muntin::cli {

/// Nothing for a folder of pictures, whose results it prints as they come.
std::optional<RunReport> run(const Options& options);
Report bench(const Options& options);
ProfileReport profile(const Options& options);
VerifyReport verify(const Options& options);
InspectReport inspect(const Options& options);
InfoReport info();

}  // namespace muntin::cli
