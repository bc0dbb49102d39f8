#include "muntin/decoder.hpp"

#include "c_api/boundary.hpp"

using namespace muntin::c_api;

struct muntin_decoder : Handle<Kind::Decoder> {
  muntin::Decoder decoder;
};

muntin_status muntin_decoder_create(const muntin_model* model,
                                    const muntin_decoder_options* options,
                                    muntin_decoder** decoder) {
  return create(decoder, [&]() -> muntin_decoder {
    const muntin_decoder_options own = read_options(options);
    const muntin::DecoderOptions chosen{.threads = own.threads,
                                        .isa = isa_named(own.isa),
                                        .precision = precision_named(own.precision),
                                        .max_length = unless_zero<muntin::Index>(own.max_length),
                                        .f16_cache = own.f16_cache != 0};
    return {{}, muntin::Decoder(opened(model, "the model").model, chosen)};
  });
}

void muntin_decoder_destroy(muntin_decoder* decoder) { destroy(decoder); }

muntin_status muntin_decoder_set_encoder_output(muntin_decoder* decoder,
                                                const muntin_tensor* output) {
  return guarded([&] {
    given(static_cast<const std::byte*>(given(output, "the encoder's output").data), "its data");
    opened(decoder, "the decoder").decoder.set_encoder_output(view_of(*output));
  });
}

muntin_status muntin_decoder_feed(muntin_decoder* decoder, const int64_t* tokens, size_t count,
                                  const muntin_run_options* options, muntin_tensor* logits) {
  return guarded([&] {
    const std::span list = given_list(tokens, count, "the tokens");
    const std::span scores = opened(decoder, "the decoder")
                                 .decoder.feed(std::vector<muntin::Index>(list.begin(), list.end()),
                                               run_options(options));
    if (logits != nullptr)
      *logits = describe("logits", scores.data(), muntin::DataType::F32,
                         muntin::Shape{std::ssize(scores)});
  });
}

muntin_status muntin_decoder_sample(muntin_decoder* decoder,
                                    const muntin_sampling_options* sampling,
                                    const muntin_run_options* options, int64_t* token) {
  return guarded([&] {
    const muntin_sampling_options own = read_options(sampling);
    int64_t& place = given(token, "the place for the token");
    place = opened(decoder, "the decoder")
                .decoder.sample(
                    {own.temperature, unless_zero(own.top_p).value_or(1), seed_at(own.seed)},
                    run_options(options));
  });
}

muntin_status muntin_decoder_length(const muntin_decoder* decoder, int64_t* length) {
  return guarded([&] {
    given(length, "the place for the length") =
        std::ssize(opened(decoder, "the decoder").decoder.tokens());
  });
}

muntin_status muntin_decoder_rewind(muntin_decoder* decoder, int64_t length) {
  return guarded([&] { opened(decoder, "the decoder").decoder.rewind(length); });
}
