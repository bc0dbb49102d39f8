/// ONNX Runtime, on models of one node. B is an initializer, so it is packed once, and the input
/// and output are bound, so nothing is copied.

#include <onnxruntime_cxx_api.h>

#include <cstdlib>
#include <memory>

#include "library.hpp"
#include "onnx_node.hpp"

namespace muntin::bench {
namespace {

Ort::Env make_environment() {
  Ort::Env environment(ORT_LOGGING_LEVEL_ERROR);
  environment.DisableTelemetryEvents();
  return environment;
}

Ort::Session load(const OnnxNode& node, int threads) {
  static const Ort::Env environment = make_environment();
  Ort::SessionOptions options;
  options.SetGraphOptimizationLevel(ORT_ENABLE_ALL);
  options.SetIntraOpNumThreads(threads);
  options.SetInterOpNumThreads(1);
  const std::string model = node.serialize();
  return {environment, model.data(), model.size(), options};
}

Ort::Value wrap(const Tensor& tensor, const Ort::TypeInfo& declared) {
  return Ort::Value::CreateTensor(Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeCPU),
                                  tensor.data(), tensor.info().bytes(), tensor.shape().begin(),
                                  tensor.shape().rank(),
                                  declared.GetTensorTypeAndShapeInfo().GetElementType());
}

class BoundSession {
 public:
  BoundSession(const OnnxNode& node, const Problem& problem, int threads)
      : session_(load(node, threads)), binding_(session_) {
    binding_.BindInput("x", wrap(problem.a, session_.GetInputTypeInfo(0)));
    binding_.BindOutput("y", wrap(problem.result, session_.GetOutputTypeInfo(0)));
  }

  void run() { session_.Run(options_, binding_); }

 private:
  Ort::Session session_;
  Ort::IoBinding binding_;
  Ort::RunOptions options_;
};

Run one_node(const char* op, const std::vector<ConstTensorView>& initializers,
             const Problem& problem, int threads) {
  const OnnxNode node{op, problem.a, initializers, problem.result};
  return [session = std::make_shared<BoundSession>(node, problem, threads)] { session->run(); };
}

Run softmax(Problem& problem, int threads) { return one_node("Softmax", {}, problem, threads); }

Run gemm(Problem& problem, int threads) {
  return one_node("MatMul", {problem.b}, problem, threads);
}

Run lowp(Problem& problem, int threads) {
  const auto a_zero = static_cast<std::uint8_t>(problem.a.info().quantization().zero_point());
  const auto b_zero = static_cast<std::uint8_t>(problem.b.info().quantization().zero_point());
  return one_node("MatMulInteger", {problem.b, {&a_zero, Shape()}, {&b_zero, Shape()}}, problem,
                  threads);
}

}  // namespace

Library library_under_test() {
  // Telemetry would otherwise start with the environment, before it can be told not to.
  setenv("ORT_DISABLE_TELEMETRY", "1", /*overwrite=*/1);
  return {"ONNX Runtime " + Ort::GetVersionString(),
          {
              {"ONNX Runtime", Operation::Softmax, softmax},
              {"ONNX Runtime", Operation::Gemm, gemm},
              {"ONNX Runtime", Operation::Lowp, lowp},
          }};
}

}  // namespace muntin::bench
