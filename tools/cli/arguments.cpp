#include "arguments.hpp"

#include <CLI/CLI.hpp>
#include <charconv>
#include <cmath>

#include "muntin/status.hpp"
#include "muntin/version.hpp"
#include "suggestions.hpp"

namespace muntin::cli {
namespace {

[[noreturn]] void reject(const std::string& message) {
  throw Error(ErrorCode::InvalidArgument, message);
}

/// The number that is all of `text`, if there is one.
template <class Number>
std::optional<Number> to_number(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

template <class Count = int>
Count parse_count(const std::string& text, int least = 1) {
  const std::optional count = to_number<Count>(text);
  if (!count || *count < least) {
    reject('"' + text + "\" is not a whole number from " + std::to_string(least) + " up");
  }
  return *count;
}

double parse_real(const std::string& text) {
  const std::optional real = to_number<double>(text);
  if (!real || !std::isfinite(*real)) reject('"' + text + "\" is not a number");
  return *real;
}

double parse_positive(const std::string& text) {
  const double real = parse_real(text);
  if (real <= 0) reject(text + " is not above 0");
  return real;
}

ShapeOption parse_shape(const std::string& text) {
  ShapeOption option;
  std::string_view sizes = text;
  if (const std::size_t equals = text.rfind('='); equals != std::string::npos) {
    option.name = text.substr(0, equals);
    sizes.remove_prefix(equals + 1);
  }
  for (std::size_t start = 0; start <= sizes.size();) {
    const std::size_t end = std::min(sizes.find('x', start), sizes.size());
    const std::optional size = to_number<Index>(sizes.substr(start, end - start));
    if (!size || *size < 0) reject('"' + text + "\" is not of the form NAME=1x3x224x224");
    option.shape.push_back(*size);
    start = end + 1;
  }
  return option;
}

/// Adds an option whose value goes to `take`. What that throws makes the call a wrong one.
CLI::Option* add_value(CLI::App& command, const std::string& name, const std::string& value_name,
                       const std::string& help, std::function<void(const std::string&)> take) {
  const auto take_all = [name, take = std::move(take)](const CLI::results_t& values) {
    try {
      for (const std::string& value : values) take(value);
    } catch (const Error& error) {
      throw CLI::ValidationError(name, error.what());
    }
    return true;
  };
  return command.add_option(name, take_all, help)->type_name(value_name);
}

constexpr const char* gpu_group = "With --device gles";

void add_gpu_options(CLI::App& command, Options& options) {
  add_value(command, "--adapter", "N", "One that `muntin info` lists. Default: 0",
            [&](const std::string& text) { options.gpu.adapter = parse_count(text, 0); })
      ->group(gpu_group);
  command
      .add_flag("--tune", options.gpu.tune, "Time the variants of each GEMM, and take the fastest")
      ->group(gpu_group);
  command
      .add_flag("--f16", options.session.f16_storage,
                "Store weights and intermediate tensors as F16")
      ->group(gpu_group);
}

void check_gpu_options(const CLI::App& command, Device device) {
  for (const CLI::Option* given : command.parse_order()) {
    if (given->get_group() == gpu_group && device != Device::Gles) {
      throw CLI::RequiresError(given->get_name(), "--device gles");
    }
  }
}

CLI::App& add_command(CLI::App& app, Options& options, Options::Command which,
                      const std::string& name, const std::string& help) {
  CLI::App& command = *app.add_subcommand(name, help);
  command.callback([&command, &options, which] {
    check_gpu_options(command, options.session.device);
    options.command = which;
  });
  command.add_flag("--json", options.json, "Print JSON instead of text");
  return command;
}

void add_model_options(CLI::App& command, Options& options) {
  command.add_option("MODEL", options.model, "An ONNX or TFLite file")->type_name("")->required();
  add_value(command, "--threads", "N", "Default: MUNTIN_THREADS, or else every usable CPU",
            [&](const std::string& text) { options.session.threads = parse_count(text, 0); });
  add_value(command, "--device", "NAME", "Where to compute: cpu (the default) or gles",
            [&](const std::string& text) { options.session.device = parse_device(text); });
  add_value(command, "--isa", "NAME", "The instruction set. Default: MUNTIN_ISA, or else the best",
            [&](const std::string& text) { options.session.isa = parse_isa(text); });
  add_value(command, "--precision", "NAME",
            "What may be rounded, for speed: f32 (the default), bf16 or int8",
            [&](const std::string& text) { options.session.precision = parse_precision(text); });
  add_value(command, "--shape", "[NAME=]1x3x224x224",
            "An input's shape, if the model leaves it open; or one size, as in batch=8",
            [&](const std::string& text) { options.shapes.push_back(parse_shape(text)); })
      ->take_all();
  add_value(command, "--tensor", "NAME", "Make this tensor an output, instead of the model's own",
            [&](const std::string& text) { options.load.outputs.push_back(text); })
      ->take_all();
  add_value(command, "--memory-limit", "SIZE", "The most memory for tensors, such as 512M or 2G",
            [&](const std::string& text) { options.load.memory_limit = parse_count<Index>(text); })
      ->transform(CLI::AsSizeValue(false).description(""));
  add_value(command, "--cache", "DIR",
            "Keep packed weights there, and the GPU's shaders and tuning",
            [&](const std::string& text) {
              options.load.cache_folder = options.gpu.cache_folder = text;
            });
  add_value(command, "--signature", "KEY", "Which of a TFLite file's signatures to load",
            [&](const std::string& text) { options.load.signature = text; });
  add_value(command, "--seed", "N", "For random operators. Default: a new one each time",
            [&](const std::string& text) { options.session.seed = parse_count<Index>(text, 0); });
  command.add_flag_callback(
      "--no-winograd", [&] { options.session.winograd = false; },
      "Keep a NaN or a huge pixel from spreading in 3x3 convolutions");
  add_gpu_options(command, options);
}

void add_picture_options(CLI::App& command, PictureOptions& picture) {
  const std::string group = "Pictures become (pixel * scale - mean) / std, with pixels in 0..255";
  add_value(command, "--scale", "X", "Default: 1/255", [&](const std::string& text) {
    picture.scale = parse_real(text);
  })->group(group);
  add_value(command, "--mean", "X[,X,X]", "Default: ImageNet's",
            [&](const std::string& text) { picture.mean.push_back(parse_real(text)); })
      ->delimiter(',')
      ->take_all()
      ->group(group);
  add_value(command, "--std", "X[,X,X]", "Default: ImageNet's",
            [&](const std::string& text) { picture.deviation.push_back(parse_positive(text)); })
      ->delimiter(',')
      ->take_all()
      ->group(group);
  command.add_flag("--bgr", picture.bgr, "Blue first, in --mean and --std too")->group(group);
}

CLI::Option* add_files(CLI::App& command, Options& options, const std::string& help) {
  return command.add_option("FILE", options.files, help)->type_name("[NAME=]FILE");
}

void add_run(CLI::App& app, Options& options) {
  CLI::App& run = add_command(app, options, Options::Command::Run, "run", "Run a model on files");
  add_model_options(run, options);
  add_files(run, options,
            "A .npy file or a picture (JPEG, PNG, BMP) for each input, a .npz file for several, or "
            "a folder of pictures");
  add_value(run, "--out", "DIR", "Write each output there as a .npy file",
            [&](const std::string& text) { options.out = text; });
  add_value(run, "--labels", "FILE", "Print the top classes; the file names one class a line",
            [&](const std::string& text) { options.labels = text; });
  add_value(run, "--top", "N", "Print so many top classes. Default with --labels: 5",
            [&](const std::string& text) { options.top = parse_count(text); });
  add_picture_options(run, options.picture);
}

void add_bench(CLI::App& app, Options& options) {
  CLI::App& bench = add_command(app, options, Options::Command::Bench, "bench", "Time a model");
  add_model_options(bench, options);
  add_files(bench, options, "As for run. An input without a file gets made-up values");
  CLI::Option* seconds =
      add_value(bench, "--seconds", "X", "How long to time runs for. Default: 2",
                [&](const std::string& text) { options.seconds = parse_positive(text); });
  add_value(bench, "--runs", "N", "Time this many runs instead", [&](const std::string& text) {
    options.runs = parse_count(text);
  })->excludes(seconds);
  add_picture_options(bench, options.picture);

  const std::string group = "For a decoder, which is timed in tokens a second";
  add_value(bench, "--prompt", "N", "The prompt's tokens. Default: 64",
            [&](const std::string& text) { options.prompt = parse_count(text); })
      ->group(group);
  add_value(bench, "--new-tokens", "N", "How many to generate after it. Default: 64",
            [&](const std::string& text) { options.new_tokens = parse_count(text); })
      ->group(group);
  bench.add_flag("--f16-cache", options.f16_cache, "Keep keys and values in F16")->group(group);
}

void add_profile(CLI::App& app, Options& options) {
  CLI::App& profile =
      add_command(app, options, Options::Command::Profile, "profile", "Time each node of a model");
  add_model_options(profile, options);
  add_files(profile, options, "As for bench");
  add_value(profile, "--runs", "N", "How many runs to time. Default: 20",
            [&](const std::string& text) { options.runs = parse_count(text); });
  profile.add_flag("--all", options.all, "List every node, and not just the slowest 20");
  add_value(profile, "--trace", "FILE", "Also write a trace that Perfetto opens",
            [&](const std::string& text) { options.trace = text; });
  add_picture_options(profile, options.picture);
}

void add_verify(CLI::App& app, Options& options) {
  CLI::App& verify = add_command(app, options, Options::Command::Verify, "verify",
                                 "Check each node against the plain reference operators");
  add_model_options(verify, options);
  add_files(verify, options, "As for bench");
  add_value(verify, "--tolerance", "X", "The relative L2 error to allow. Default: 1e-4 for F32",
            [&](const std::string& text) { options.tolerance = parse_positive(text); });
  add_picture_options(verify, options.picture);
}

void add_inspect(CLI::App& app, Options& options) {
  CLI::App& inspect = add_command(app, options, Options::Command::Inspect, "inspect",
                                  "List a model's inputs, outputs and operators");
  add_model_options(inspect, options);
  inspect.add_flag("--nodes", options.nodes, "Also list the nodes, and the tensors that they give");
  inspect.add_flag("--plan", options.plan, "Also list the kernels that a run calls");
}

/// For a command or a flag that is nearly one of Muntin's.
void suggest_corrections(CLI::App& app, const std::vector<std::string>& words) {
  const std::vector<CLI::App*> chosen = app.get_subcommands();
  std::vector<std::string> known;
  if (chosen.empty()) {
    for (const CLI::App* command : app.get_subcommands({})) known.push_back(command->get_name());
  }
  for (const CLI::Option* option : (chosen.empty() ? app : *chosen[0]).get_options()) {
    for (const std::string& name : option->get_lnames()) known.push_back("--" + name);
  }
  for (const std::string& word : words) {
    if (!word.starts_with('-') && !(chosen.empty() && word == words[0])) continue;
    if (const std::optional meant = likely_meant(word.substr(0, word.find('=')), known)) {
      std::cerr << "Did you mean " << *meant << "?\n";
    }
  }
}

}  // namespace

std::variant<Options, ExitStatus> parse_arguments(int count, const char* const* arguments) {
  Options options;
  CLI::App app("Runs neural networks.", "muntin");
  app.set_version_flag("--version", "muntin " + std::string(version()));
  app.require_subcommand(0, 1);
  add_run(app, options);
  add_bench(app, options);
  add_profile(app, options);
  add_verify(app, options);
  add_inspect(app, options);
  add_command(app, options, Options::Command::Info, "info", "Describe this machine");

  try {
    app.parse(count, arguments);
  } catch (const CLI::ParseError& error) {
    if (app.exit(error) == 0) return ExitStatus::Success;
    suggest_corrections(app, {arguments + 1, arguments + count});
    return ExitStatus::WrongCall;
  }
  if (app.get_subcommands().empty()) {
    std::cerr << app.help();
    return ExitStatus::WrongCall;
  }
  return options;
}

}  // namespace muntin::cli
