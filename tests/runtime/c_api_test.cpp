#include <filesystem>
#include <fstream>

#include "c_api/boundary.hpp"
#include "core/paths.hpp"
#include "muntin/muntin.h"
#include "muntin/session.hpp"
#include "platform/os.hpp"
#include "support/expect.hpp"
#include "support/networks.hpp"
#include "support/random.hpp"

namespace muntin::test {
namespace {

testing::AssertionResult fails(muntin_status status, std::string_view words,
                               muntin_status wanted = MUNTIN_INVALID_ARGUMENT) {
  const std::string_view message = muntin_last_error();
  if (status == wanted && message.find(words) != std::string_view::npos)
    return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << "the status is " << status << ", and the last error: " << message;
}

class CApi : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(muntin_model_load_bytes(file.data(), file.size(), nullptr, &model), MUNTIN_OK);
    ASSERT_EQ(muntin_session_create(model, nullptr, &session), MUNTIN_OK);
  }
  void TearDown() override {
    muntin_model_destroy(model);
    muntin_session_destroy(session);
  }

  const std::vector<std::byte> file = dense_layer_file();
  const Tensor x = Random().tensor({3, 16});
  const Tensor expected = Session(Model::load(file)).run({{"x", x}})[0];
  const muntin_tensor input{nullptr, x.data(), MUNTIN_F32, 2, {3, 16}};
  muntin_model* model = nullptr;
  muntin_session* session = nullptr;
  muntin_outputs* outputs = nullptr;
};

TEST_F(CApi, DescribesAModel) {
  std::size_t input_count = 0;
  std::size_t output_count = 0;
  ASSERT_EQ(muntin_model_counts(model, &input_count, &output_count), MUNTIN_OK);
  EXPECT_EQ(std::pair(input_count, output_count), (std::pair<std::size_t, std::size_t>(1, 1)));
  muntin_spec spec{.size = sizeof spec};
  ASSERT_EQ(muntin_model_output(model, 0, &spec), MUNTIN_OK);
  EXPECT_STREQ(spec.tensor.name, "y");
  EXPECT_EQ(
      std::tuple(spec.tensor.type, spec.tensor.rank, spec.tensor.shape[0], spec.tensor.shape[1]),
      std::tuple(1, 2, -1, 16));
  EXPECT_TRUE(fails(muntin_model_input(model, 1, &spec), "no number 1 among 1"));
}

TEST_F(CApi, OutputsOutliveTheirSessionAndItsModel) {
  muntin_model_destroy(std::exchange(model, nullptr));
  ASSERT_EQ(muntin_session_run(session, &input, 1, nullptr, &outputs), MUNTIN_OK);
  muntin_session_destroy(std::exchange(session, nullptr));
  muntin_tensor y{};
  ASSERT_EQ(muntin_outputs_get(outputs, 0, &y), MUNTIN_OK);
  EXPECT_STREQ(y.name, "y");
  EXPECT_TRUE(same_bits({static_cast<const float*>(y.data), {y.shape[0], y.shape[1]}}, expected));
  EXPECT_TRUE(fails(muntin_outputs_get(outputs, 1, &y), "no output 1"));
  muntin_outputs_destroy(outputs);
}

TEST_F(CApi, RunsIntoMemoryOfTheShapeThatReshapeGives) {
  muntin_tensor output{};
  ASSERT_EQ(muntin_session_reshape(session, &input, 1, &output, 1), MUNTIN_OK);
  const Tensor y({{output.shape[0], output.shape[1]}, DataType::F32});
  output.data = y.data();
  ASSERT_EQ(muntin_session_release_memory(session), MUNTIN_OK);
  ASSERT_EQ(muntin_session_reset(session), MUNTIN_OK);
  ASSERT_EQ(muntin_session_run_into(session, &input, 1, &output, 1, nullptr), MUNTIN_OK);
  EXPECT_TRUE(same_bits(y, expected));
}

TEST_F(CApi, ARunCanBeCancelled) {
  std::int32_t answer = 1;
  const muntin_run_options options{
      .size = sizeof options,
      .is_cancelled = [](void* context) { return *static_cast<std::int32_t*>(context); },
      .context = &answer};
  EXPECT_TRUE(fails(muntin_session_run(session, &input, 1, &options, &outputs), "cancelled",
                    MUNTIN_CANCELLED));
  EXPECT_EQ(outputs, nullptr);
  answer = 0;
  EXPECT_EQ(muntin_session_run(session, &input, 1, &options, &outputs), MUNTIN_OK);
  muntin_outputs_destroy(outputs);
}

TEST_F(CApi, BytesAreCopiedUnlessTheyAreToBeBorrowed) {
  std::vector scratch = file;
  const muntin_load_options options{.size = sizeof options, .borrow = 1};
  TearDown();
  ASSERT_EQ(muntin_model_load_bytes(file.data(), file.size(), &options, &model), MUNTIN_OK);
  EXPECT_EQ(model->model.bytes().data(), file.data());
  muntin_model_destroy(model);
  ASSERT_EQ(muntin_model_load_bytes(scratch.data(), scratch.size(), nullptr, &model), MUNTIN_OK);
  std::ranges::fill(scratch, std::byte());
  ASSERT_EQ(muntin_session_create(model, nullptr, &session), MUNTIN_OK);
  const Tensor y(expected.info());
  const muntin_tensor output{"y", y.data(), MUNTIN_F32, 2, {3, 16}};
  ASSERT_EQ(muntin_session_run_into(session, &input, 1, &output, 1, nullptr), MUNTIN_OK);
  EXPECT_TRUE(same_bits(y, expected));
}

TEST_F(CApi, PathsAreUtf8) {
  const std::string name = testing::TempDir() + "/modèle-模型-" + std::to_string(os::process_id());
  muntin_model* other = nullptr;
  EXPECT_TRUE(fails(muntin_model_load(name.c_str(), nullptr, &other), "modèle-模型", MUNTIN_IO));
  std::ofstream(path_from_utf8(name), std::ios::binary)
      .write(reinterpret_cast<const char*>(file.data()), std::ssize(file));
  EXPECT_EQ(muntin_model_load(name.c_str(), nullptr, &other), MUNTIN_OK) << muntin_last_error();
  muntin_model_destroy(other);
  std::filesystem::remove(path_from_utf8(name));
}

TEST_F(CApi, AMisusedArgumentIsAnError) {
  muntin_model* no_model = model;
  muntin_session* no_session = nullptr;
  muntin_decoder* no_decoder = nullptr;
  EXPECT_TRUE(fails(muntin_model_load(nullptr, nullptr, &no_model), "the path must not be null"));
  EXPECT_EQ(no_model, nullptr);
  EXPECT_TRUE(fails(muntin_model_load("x", nullptr, nullptr), "must not be null"));
  EXPECT_TRUE(fails(muntin_model_load_bytes(nullptr, 9, nullptr, &no_model), "must not be null"));
  EXPECT_TRUE(fails(muntin_model_load_bytes(nullptr, 0, nullptr, &no_model), "empty",
                    MUNTIN_INVALID_MODEL));
  EXPECT_TRUE(fails(muntin_model_counts(model, nullptr, nullptr), "must not be null"));
  EXPECT_TRUE(
      fails(muntin_session_create(nullptr, nullptr, &no_session), "the model must not be null"));
  EXPECT_TRUE(
      fails(muntin_session_reset(reinterpret_cast<muntin_session*>(model)), "another kind"));
  EXPECT_TRUE(fails(muntin_decoder_create(model, nullptr, &no_decoder), "input_ids"));
  EXPECT_TRUE(fails(muntin_decoder_rewind(nullptr, 0), "must not be null"));
  EXPECT_TRUE(
      fails(muntin_session_run(session, nullptr, 1, nullptr, &outputs), "must not be null"));
  EXPECT_TRUE(fails(muntin_session_run(session, nullptr, 0, nullptr, &outputs), "\"x\""));

  for (const auto& [tensor, words] :
       {std::pair(muntin_tensor{nullptr, x.data(), 8, 2, {3, 16}}, "no type number 8"),
        std::pair(muntin_tensor{nullptr, x.data(), MUNTIN_F32, 9, {3, 16}}, "rank"),
        std::pair(muntin_tensor{nullptr, x.data(), MUNTIN_F32, 2, {-3, 16}}, "-3"),
        std::pair(muntin_tensor{nullptr, nullptr, MUNTIN_F32, 2, {3, 16}}, "\"x\""),
        std::pair(muntin_tensor{"z", x.data(), MUNTIN_F32, 2, {3, 16}}, "\"z\"")}) {
    EXPECT_TRUE(fails(muntin_session_run(session, &tensor, 1, nullptr, &outputs), words));
  }
}

TEST_F(CApi, OptionsOfALaterReleaseAreTakenOnlyAtTheirDefaults) {
  struct {
    muntin_session_options known;
    std::int64_t later;
  } options{};
  muntin_session* other = nullptr;
  EXPECT_TRUE(fails(muntin_session_create(model, &options.known, &other), "sizeof"));
  options.known.size = sizeof options;
  EXPECT_EQ(muntin_session_create(model, &options.known, &other), MUNTIN_OK);
  muntin_session_destroy(other);
  options.later = 1;
  EXPECT_TRUE(fails(muntin_session_create(model, &options.known, &other), "later release",
                    MUNTIN_UNSUPPORTED));
}

TEST(CGemm, MultipliesQuantizedValuesWithAScaleForEachColumn) {
  const std::uint8_t a[] = {12, 14};
  std::int8_t b[] = {1, -2, 3, 4};
  float scales[] = {1, 0.5F};
  const std::int32_t bias[] = {6, 0};
  std::uint8_t dst[2] = {};
  const muntin_tensor row{nullptr, nullptr, MUNTIN_U8, 2, {1, 2}};
  const muntin_tensor weights{nullptr, b, MUNTIN_S8, 2, {2, 2}};
  const muntin_tensor terms{nullptr, nullptr, MUNTIN_S32, 1, {2}};
  const muntin_tensor b_scales{nullptr, scales, MUNTIN_F32, 1, {2}};
  const muntin_gemm_options options{.size = sizeof options,
                                    .a_zero_point = 10,
                                    .dst_scale = 2,
                                    .dst_zero_point = 100,
                                    .b_scales = &b_scales};
  muntin_gemm* gemm = nullptr;
  ASSERT_EQ(muntin_gemm_create(&row, &weights, &terms, &row, &options, &gemm), MUNTIN_OK)
      << muntin_last_error();
  EXPECT_EQ(muntin_gemm_run(gemm, a, bias, dst), MUNTIN_OK);
  EXPECT_EQ(std::pair(+dst[0], +dst[1]), std::pair(110, 103));
  EXPECT_EQ(muntin_gemm_run(gemm, nullptr, bias, dst), MUNTIN_INVALID_ARGUMENT);
  EXPECT_EQ(muntin_gemm_run(gemm, a, nullptr, dst), MUNTIN_INVALID_ARGUMENT);
  EXPECT_EQ(muntin_gemm_run(gemm, a, bias, nullptr), MUNTIN_INVALID_ARGUMENT);
  EXPECT_TRUE(fails(muntin_gemm_run(gemm, dst, bias, dst), "shares memory"));
  EXPECT_TRUE(
      fails(muntin_gemm_run(gemm, a, reinterpret_cast<const char*>(bias) + 1, dst), "aligned"));
  muntin_gemm_destroy(gemm);
  const muntin_tensor sums{nullptr, nullptr, MUNTIN_S32, 2, {1, 2}};
  EXPECT_TRUE(
      fails(muntin_gemm_create(&row, &weights, &terms, &sums, &options, &gemm), "no scale"));
}

TEST(CGemm, MultipliesByBlocksOfFourBits) {
  const std::vector<float> a(16, 2);
  std::vector<std::uint8_t> b(8, 0xB9);
  float scale = 0.5F;
  float dst = 0;
  const muntin_tensor row{nullptr, nullptr, MUNTIN_F32, 2, {1, 16}};
  const muntin_tensor weights{nullptr, b.data(), MUNTIN_U8, 2, {1, 8}};
  const muntin_tensor one{nullptr, &scale, MUNTIN_F32, 2, {1, 1}};
  muntin_gemm_options options{
      .size = sizeof options, .b_scales = &one, .block_bits = 4, .block_size = 16};
  muntin_gemm* gemm = nullptr;
  ASSERT_EQ(muntin_gemm_create(&row, &weights, nullptr, &one, &options, &gemm), MUNTIN_OK)
      << muntin_last_error();
  EXPECT_EQ(muntin_gemm_run(gemm, a.data(), nullptr, &dst), MUNTIN_OK);
  EXPECT_EQ(dst, 8 * (1 + 3));
  muntin_gemm_destroy(gemm);
  options.a_scale = 1;
  EXPECT_TRUE(
      fails(muntin_gemm_create(&row, &weights, nullptr, &one, &options, &gemm), "take only"));
}

}  // namespace
}  // namespace muntin::test
