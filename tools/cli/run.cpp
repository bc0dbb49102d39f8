#include <algorithm>
#include <system_error>

#include "commands.hpp"
#include "devices.hpp"
#include "errors.hpp"
#include "file_names.hpp"
#include "npy.hpp"
#include "text.hpp"

namespace muntin::cli {
namespace {

RunReport::Output describe(const std::string& name, const Tensor& tensor,
                           const std::optional<Labels>& labels, int top) {
  std::vector values = to_doubles(tensor);
  RunReport::Output output{name, tensor.info(), statistics_of(values)};
  if (labels && labels->fit(tensor.shape())) {
    dequantize(values, tensor.info());
    output.rankings = labels->rank(values, tensor.shape(), top);
  }
  return output;
}

void check_labels_were_used(const Labels& labels, const std::string& file,
                            const std::vector<RunReport::Output>& outputs) {
  if (std::ranges::any_of(outputs, [&](const auto& one) { return labels.fit(one.info.shape()); })) {
    return;
  }
  fail("{} has {} labels, but no output has that many classes: {}", file, labels.size(),
       join(outputs, [](const RunReport::Output& output) {
         return fmt::format("\"{}\" is {}", output.name, to_string(output.info.shape()));
       }));
}

void make_folder(const std::string& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) fail("cannot make the folder {}: {}", folder, error.message());
}

}  // namespace

RunReport run(const Options& options) {
  const Model model = Model::load(options.model);
  const std::optional labels =
      options.labels ? std::optional(Labels(*options.labels)) : std::nullopt;
  RunReport report{.inputs = read_inputs(model, options, WithoutFile::Error)};

  const Outputs outputs = Session(model, open_device(options)).run(views_of(report.inputs));
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    report.outputs.push_back(describe(model.outputs()[i].name, outputs[i], labels, options.top));
  }
  if (labels) check_labels_were_used(*labels, *options.labels, report.outputs);

  if (options.out) {
    make_folder(*options.out);
    const std::vector names = file_names_for(model.outputs());
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      const auto path = std::filesystem::path(*options.out) / (names[i] + ".npy");
      write_npy(path, outputs[i]);
      report.outputs[i].file = path.string();
    }
  }
  return report;
}

}  // namespace muntin::cli
