#include "import/import.hpp"

#include <cstring>
#include "import/chosen_outputs.hpp"
#include "import/onnx/import.hpp"
#include "import/tflite/import.hpp"

namespace muntin {
namespace {

constexpr bool has_onnx = MUNTIN_ONNX;
constexpr bool has_tflite = MUNTIN_TFLITE;

bool is_tflite(std::span<const std::byte> bytes) {
  return bytes.size() >= 8 && std::memcmp(&bytes[4], "TFL3", 4) == 0;
}

/// A kind of file that people give in place of a model.
struct Impostor {
  /// Its mark, and the last byte that the mark may start at.
  std::string_view mark;
  std::size_t within;
  std::string_view description;
};

constexpr std::string_view checkpoint =
    "a PyTorch checkpoint or another pickle; torch.onnx.export makes an ONNX file of a network";
constexpr std::string_view web_page = "an HTML page; download the file that it shows or links to";

constexpr Impostor impostors[] = {
    {"version https://git-lfs", 3, "a Git LFS pointer; `git lfs pull` fetches the file itself"},
    {"<!DOCTYPE", 64, web_page},
    {"<!doctype", 64, web_page},
    {"<html", 64, web_page},
    {"<?xml", 3, "an XML document"},
    {"/data.pkl", 300, checkpoint},
    {"\x80\x02", 0, checkpoint},
    {"\x80\x04", 0, checkpoint},
    {"\x80\x05", 0, checkpoint},
    {"PK\x03\x04", 0, "a ZIP archive"},
    {"\x1f\x8b", 0, "a gzip archive"},
    {"\x89HDF", 0, "an HDF5 file, as Keras writes them"},
    {"\x89PNG", 0, "a PNG picture"},
    {"\xff\xd8\xff", 0, "a JPEG picture"},
    {"BM", 0, "a BMP picture"},
    {"\x93NUMPY", 0, "an array in NumPy's .npy format"},
    {"GGUF", 0, "a GGUF file"},
    {"ORTM", 4, "in ONNX Runtime's own format"},
    {"{\"", 8, "JSON, or weights in the safetensors format"},
};

void refuse_impostor(std::span<const std::byte> bytes) {
  const std::string_view contents(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  if (contents.empty()) fail(ErrorCode::InvalidModel, "not an ONNX or TFLite model: it is empty");
  for (const auto& [mark, within, description] : impostors) {
    if (contents.substr(0, within + mark.size()).find(mark) == std::string_view::npos) continue;
    fail(ErrorCode::InvalidModel, "not an ONNX or TFLite model: this is {}", description);
  }
}

}  // namespace

graph::Network import_model(ModelFiles& files, const std::filesystem::path& path,
                            const LoadOptions& options, const std::set<std::string>& overridden) {
  if (is_tflite(files.main.bytes())) {
    if constexpr (has_tflite) return tflite::import_model(files.main, options);
    fail(ErrorCode::Unsupported, "this build of Muntin reads no TFLite files");
  }
  if (!options.signature.empty()) throw WrongOptions("only a TFLite file has signatures");
  try {
    if constexpr (has_onnx) return onnx::import_model(files, path, options, overridden);
    fail(ErrorCode::Unsupported,
         "this is no TFLite file, and this build of Muntin reads no ONNX files");
  } catch (const Error& error) {
    // ONNX has no mark, so only a file that has failed as one can be taken for something else.
    if (error.code() == ErrorCode::InvalidModel) refuse_impostor(files.main.bytes());
    throw;
  }
}

}  // namespace muntin
