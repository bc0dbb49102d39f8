#include <algorithm>

#include "commands.hpp"
#include "devices.hpp"
#include "errors.hpp"
#include "file_names.hpp"
#include "files.hpp"
#include "folders.hpp"
#include "npy.hpp"
#include "progress.hpp"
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

void check_labels_were_used(const Labels& labels, const std::optional<std::string>& file,
                            const std::vector<RunReport::Output>& outputs) {
  if (std::ranges::any_of(outputs, [&](const auto& one) { return labels.fit(one.info.shape()); })) {
    return;
  }
  fail("{}: {}",
       file ? fmt::format("{} has {} labels, but no output has that many classes", *file,
                          labels.size())
            : "--top is for the scores of classes, but no output is a list of them",
       join(outputs, [](const RunReport::Output& output) {
         return fmt::format("\"{}\" is {}", output.name, to_string(output.info.shape()));
       }));
}

/// Turns the outputs of runs into reports and files.
class Reporter {
 public:
  Reporter(const Model& model, const Options& options)
      : specs_(model.outputs()), file_names_(file_names_for(specs_)), options_(options) {
    if (options.labels || options.top)
      labels_ = options.labels ? Labels(*options.labels) : Labels();
  }

  /// With --out, the files go to `subfolder` of that.
  RunReport report(const std::vector<Input>& inputs, const Outputs& outputs,
                   const std::filesystem::path& subfolder = {}) const {
    RunReport report{.inputs = inputs};
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      report.outputs.push_back(
          describe(specs_[i].name, outputs[i], labels_, options_.top.value_or(5)));
    }
    if (labels_) check_labels_were_used(*labels_, options_.labels, report.outputs);
    if (!options_.out) return report;

    const std::filesystem::path folder = *options_.out / subfolder;
    make_folder(folder);
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      report.outputs[i].file = (folder / (file_names_[i] + ".npy")).string();
      const Tensor& output = outputs[i];
      const bool is_widened = output.type() == DataType::BF16;
      write_npy(
          *report.outputs[i].file,
          is_widened ? from_doubles({output.shape(), DataType::F32}, to_doubles(output)) : output);
    }
    return report;
  }

 private:
  const std::vector<TensorSpec>& specs_;
  std::vector<std::string> file_names_;
  const Options& options_;
  std::optional<Labels> labels_;
};

bool is_folder(const Source& source) {
  std::error_code ignored;  // Reading it as a file will name the cause.
  return std::filesystem::is_directory(*source.file, ignored);
}

/// A picture that cannot be read or run is reported, and the rest go on. A result that cannot be
/// written ends the command.
void run_on_folder(Session& session, const std::vector<Source>& sources, const Reporter& reporter,
                   const PictureOptions& options) {
  if (std::ranges::count_if(sources, is_folder) > 1) fail("only one input can take a folder");
  const auto position = std::ranges::find_if(sources, is_folder) - sources.begin();
  const auto& [spec, folder, member] = sources[position];
  const std::vector pictures = pictures_in(*folder);
  if (pictures.empty()) fail("{} holds no JPEG, PNG or BMP picture", *folder);
  std::vector<Input> inputs;
  inputs.reserve(sources.size());
  for (const Source& source : sources) {
    inputs.push_back(is_folder(source) ? Input() : read_input(source, options));
  }

  const Progress progress(pictures.size());
  std::size_t failures = 0;
  for (std::size_t done = 0; done < pictures.size(); ++done) {
    const std::filesystem::path& picture = pictures[done];
    progress.show(done);
    Outputs outputs;
    try {
      session.reset();
      inputs[position] = read_input({spec, picture.string()}, options);
      outputs = about_file(picture, [&] { return session.run(views_of(inputs)); });
    } catch (const std::exception& error) {
      ++failures;
      progress.hide();
      fmt::print(stderr, "muntin: {}\n", error.what());
      write_standard_output(to_json_line(picture.string(), error.what()));
      continue;
    }
    const RunReport report = reporter.report(inputs, outputs, picture.lexically_relative(*folder));
    progress.hide();
    write_standard_output(to_json_line(picture.string(), report));
  }
  if (failures > 0) fail("{} of {} pictures failed", failures, pictures.size());
}

}  // namespace

std::optional<RunReport> run(const Options& options) {
  const Model model = Model::load(options.model, options.load);
  const Reporter reporter(model, options);
  const std::vector sources = sources_of(model, options, WithoutFile::Error);
  if (std::ranges::none_of(sources, is_folder)) {
    const std::vector inputs = read_inputs(sources, options.picture);
    return reporter.report(inputs, Session(model, open_device(options)).run(views_of(inputs)));
  }
  Session session(model, open_device(options));
  run_on_folder(session, sources, reporter, options.picture);
  return std::nullopt;
}

}  // namespace muntin::cli
