#include <gtest/gtest.h>

#include <array>

#include "c_api/boundary.hpp"
#include "core/error.hpp"
#include "core/tensor_views.hpp"
#include "muntin/muntin.hpp"
#include "support/allocations.hpp"
#include "support/random.hpp"

namespace muntin::test {
namespace {

/// One layer with one head, whose mask is spelled out as exporters do it.
Model tiny_decoder() {
  constexpr Index open = Shape::dynamic;
  constexpr Index width = 8;
  Random random;
  GraphBuilder graph;
  const auto list = [&](std::initializer_list<Index> numbers) {
    return graph.constant(make_tensor<Index>({std::ssize(numbers)}, numbers));
  };
  const auto number = [&](auto value) { return graph.constant(scalar_tensor(value)); };
  const auto length_of = [&](auto x) {
    return graph.add("Gather", {graph.add("Shape", {x}), number(Index{1})});
  };

  const auto tokens = graph.input("input_ids", DataType::S64, {1, open});
  const auto embedded = [&] {
    return graph.add("Gather", {graph.constant(random.tensor({30, width})), tokens});
  };
  const auto past_keys = graph.input("past.key", DataType::F32, {1, open, width});
  const auto past_values = graph.input("past.value", DataType::F32, {1, open, width});
  const auto keys = graph.add("Concat", {past_keys, embedded()}, {{"axis", 1}});
  const auto values = graph.add("Concat", {past_values, embedded()}, {{"axis", 1}});
  const auto positions_from = [&](auto first) {
    return graph.add("Range", {first, length_of(keys), number(Index{1})});
  };
  const auto is_seen = graph.add(
      "LessOrEqual", {positions_from(number(Index{0})),
                      graph.add("Unsqueeze", {positions_from(length_of(past_keys)), list({1})})});
  const auto scores = graph.add(
      "MatMul",
      {embedded(), graph.add("Transpose", {keys}, {{"perm", std::vector<Index>{0, 2, 1}}})});
  const auto masked =
      graph.add("Add", {scores, graph.add("Where", {is_seen, number(0.0F), number(-1e30F)})});
  const auto attended = graph.add("MatMul", {graph.add("Softmax", {masked}), values});
  graph.output("logits",
               graph.add("MatMul", {attended, graph.constant(random.tensor({width, 30}))}));
  graph.output("present.key", keys);
  graph.output("present.value", values);
  return graph.build();
}

constexpr std::array<Index, 3> short_prompt{3, 1, 4};

TEST(Decoder, TokensAllocateNothingOnceTheCacheHasRoom) {
  Decoder decoder(tiny_decoder(), {.threads = 2});
  const SamplingOptions sampling{.temperature = 1, .top_p = 0.9F};
  decoder.generate(short_prompt, {100, sampling});
  decoder.rewind(10);
  EXPECT_EQ(count_allocations([&] {
              for (int i = 0; i < 80; ++i) decoder.sample(sampling);
            }),
            0);
}

TEST(Decoder, ACallbackSeesEachTokenAndCanStop) {
  const Model model = tiny_decoder();
  const GenerationOptions options{.max_new_tokens = 9, .sampling = {.temperature = 1, .seed = 5}};
  std::vector whole = Decoder(model).generate(short_prompt, options);
  ASSERT_EQ(whole.size(), 9);
  whole.resize(4);

  Decoder decoder(model);
  std::vector<Index> seen;
  const auto take_four = [&](Index token) {
    seen.push_back(token);
    return seen.size() < 4;
  };
  EXPECT_EQ(decoder.generate(short_prompt, options, take_four), whole);
  EXPECT_EQ(seen, whole);
  EXPECT_TRUE(std::ranges::equal(decoder.tokens().subspan(short_prompt.size()), whole));
}

TEST(Decoder, GivesTheSameTokensThroughC) {
  const muntin_model model{{}, tiny_decoder()};
  const std::uint64_t seed = 5;
  const muntin_sampling_options sampling{.size = sizeof sampling, .temperature = 1, .seed = &seed};
  const muntin_run_options cancelled{.size = sizeof cancelled,
                                     .is_cancelled = [](void*) { return 1; }};
  const std::vector<std::int64_t> prompt(short_prompt.begin(), short_prompt.end());
  muntin_decoder* decoder = nullptr;
  muntin_tensor logits{};
  std::int64_t number = 0;
  ASSERT_EQ(muntin_decoder_create(&model, nullptr, &decoder), MUNTIN_OK);
  EXPECT_EQ(muntin_decoder_feed(decoder, prompt.data(), 3, nullptr, &logits), MUNTIN_OK);
  EXPECT_EQ(logits.shape[0], 30);
  for (const Index token :
       Decoder(model.model).generate(short_prompt, {9, {.temperature = 1, .seed = seed}})) {
    EXPECT_EQ(muntin_decoder_sample(decoder, &sampling, nullptr, &number), MUNTIN_OK);
    EXPECT_EQ(number, token);
    EXPECT_EQ(muntin_decoder_sample(decoder, &sampling, &cancelled, &number), MUNTIN_CANCELLED);
  }
  EXPECT_EQ(muntin_decoder_rewind(decoder, 13), MUNTIN_INVALID_ARGUMENT);
  EXPECT_EQ(muntin_decoder_rewind(decoder, 11), MUNTIN_OK);
  EXPECT_EQ(muntin_decoder_length(decoder, &number), MUNTIN_OK);
  EXPECT_EQ(number, 11);
  muntin_decoder_destroy(decoder);
}

TEST(Decoder, CanBeFedItsOwnTokens) {
  Decoder decoder(tiny_decoder());
  decoder.feed(short_prompt);
  decoder.feed(decoder.tokens());
  EXPECT_TRUE(std::ranges::equal(decoder.tokens(), std::array<Index, 6>{3, 1, 4, 3, 1, 4}));
}

TEST(Decoder, StillWorksAfterAnyAllocationFails) {
  const Model model = tiny_decoder();
  const auto last_logits = [](Decoder& decoder) {
    decoder.feed(
        std::span(short_prompt).subspan(std::min<std::size_t>(decoder.tokens().size(), 3)));
    const std::span logits = decoder.feed(std::span(short_prompt).first(1));
    return std::vector(logits.begin(), logits.end());
  };
  Decoder undisturbed(model, {.threads = 1});
  const std::vector expected = last_logits(undisturbed);
  bool has_failed = true;
  for (long failing = 0; has_failed; failing += 7) {
    Decoder decoder(model, {.threads = 1});
    has_failed = with_failing_allocation(failing, [&] {
      std::ignore = status_of(
          [&] { decoder.feed(short_prompt), decoder.feed(std::span(short_prompt).first(1)); });
    });
    decoder.rewind(std::min<Index>(std::ssize(decoder.tokens()), 3));
    ASSERT_EQ(last_logits(decoder), expected) << failing;
  }
}

}  // namespace
}  // namespace muntin::test
