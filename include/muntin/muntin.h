#ifndef MUNTIN_MUNTIN_H
#define MUNTIN_MUNTIN_H

/** @file
 * Muntin for C99, and for other languages. A program that is built with it runs with every later
 * release.
 *
 * - A function that can fail returns a `muntin_status`, and `muntin_last_error` names the cause. It
 *   then sets no result but a handle, to null.
 * - A struct with a `size` starts as zeros, with its `sizeof` there. Zero is each option's default,
 *   and so are null options. An older library leaves zeros in the fields of a spec that it lacks.
 * - Text is UTF-8. Tensors are dense, in row-major order.
 * - Each `destroy` takes null. A model may be destroyed before its sessions and decoders, and those
 *   before their outputs.
 * - Threads may share a model, a session or a GEMM. A decoder serves one at a time.
 */

#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__)
#define MUNTIN_C_API __attribute__((visibility("default")))
#else
#define MUNTIN_C_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/** Later releases may add others. */
typedef int32_t muntin_status;
enum {
  MUNTIN_OK = 0,
  MUNTIN_INVALID_ARGUMENT = 1,
  MUNTIN_INVALID_MODEL = 2,
  MUNTIN_UNSUPPORTED = 3,
  MUNTIN_IO = 4,
  MUNTIN_OUT_OF_MEMORY = 5,
  MUNTIN_DEVICE = 6,
  MUNTIN_CANCELLED = 7,
  /** A fault of Muntin's own. */
  MUNTIN_INTERNAL = 8
};

/** The message of this thread's last call that failed. Valid until the next one does. */
MUNTIN_C_API const char* muntin_last_error(void);

/** Such as "0.1.0". */
MUNTIN_C_API const char* muntin_version(void);

/** The type of a tensor's elements. The numbers are ONNX's. */
typedef int32_t muntin_type;
enum {
  MUNTIN_F32 = 1,
  MUNTIN_U8 = 2,
  MUNTIN_S8 = 3,
  MUNTIN_U16 = 4,
  MUNTIN_S16 = 5,
  MUNTIN_S32 = 6,
  MUNTIN_S64 = 7,
  MUNTIN_BOOL = 9,
  MUNTIN_F16 = 10,
  MUNTIN_F64 = 11,
  MUNTIN_U32 = 12,
  MUNTIN_U64 = 13,
  MUNTIN_BF16 = 16
};

enum {
  MUNTIN_MAX_RANK = 8,
  /** In a spec: a size, or a rank, that each run chooses. */
  MUNTIN_DYNAMIC = -1
};

/** Someone's memory, as a tensor. Muntin never writes to an input. */
typedef struct muntin_tensor {
  /** Which of a model's inputs or outputs it is. If it is null, its position in its list tells. */
  const char* name;
  void* data;
  muntin_type type;
  int32_t rank;
  int64_t shape[MUNTIN_MAX_RANK];
} muntin_tensor;

/* Models */

/** A network and its weights. */
typedef struct muntin_model muntin_model;

/** As `LoadOptions`. */
typedef struct muntin_load_options {
  size_t size;
  /** Holds external weights. By default the model file's folder. */
  const char* data_folder;
  /** Keeps packed weights, for later loads and other processes. */
  const char* cache_folder;
  /** Which of a TFLite file's signatures to load. */
  const char* signature;
  /** In bytes, for the model, its sessions and their outputs. */
  int64_t memory_limit;
  /** Reads files into memory. Otherwise they are mapped, and must not change while the model or one
   * of its sessions or decoders lives. */
  int32_t copy;
  /** Uses bytes where they lie, so that the same holds for them. Otherwise they are copied. */
  int32_t borrow;
} muntin_load_options;

/** From an ONNX or TFLite file, or from the bytes of one. */
MUNTIN_C_API muntin_status muntin_model_load(const char* path, const muntin_load_options* options,
                                             muntin_model** model);
MUNTIN_C_API muntin_status muntin_model_load_bytes(const void* bytes, size_t count,
                                                   const muntin_load_options* options,
                                                   muntin_model** model);
MUNTIN_C_API void muntin_model_destroy(muntin_model* model);

/** An input or output of a model. */
typedef struct muntin_spec {
  size_t size;
  /** Its data is null, and its name lives as long as the model. */
  muntin_tensor tensor;
  /** If the scale is not 0, real = scale * (q - zero_point). */
  float scale;
  int32_t zero_point;
} muntin_spec;

MUNTIN_C_API muntin_status muntin_model_counts(const muntin_model* model, size_t* inputs,
                                               size_t* outputs);
MUNTIN_C_API muntin_status muntin_model_input(const muntin_model* model, size_t index,
                                              muntin_spec* spec);
MUNTIN_C_API muntin_status muntin_model_output(const muntin_model* model, size_t index,
                                               muntin_spec* spec);

/* Sessions */

/** What runs a model: threads, an arena, and the state that one run leaves for the next. */
typedef struct muntin_session muntin_session;

/** The results of a run, in Muntin's memory. */
typedef struct muntin_outputs muntin_outputs;

/** As `SessionOptions`. */
typedef struct muntin_session_options {
  size_t size;
  /** The caller's included. By default the usable CPUs. */
  int32_t threads;
  /** Lets threads run it side by side. Otherwise they take turns. */
  int32_t concurrent;
  /** "cpu" or "gles". */
  const char* device;
  /** An instruction set, such as "avx2". */
  const char* isa;
  /** "f32", "bf16" or "int8". */
  const char* precision;
  /** For random operators. By default one is drawn. */
  const uint64_t* seed;
} muntin_session_options;

/** When a run gives up, with `MUNTIN_CANCELLED`. It notices within about 50 ms. */
typedef struct muntin_run_options {
  size_t size;
  double timeout_seconds;
  /** The calling thread asks this often, with `context`. */
  int32_t (*is_cancelled)(void* context);
  void* context;
} muntin_run_options;

MUNTIN_C_API muntin_status muntin_session_create(const muntin_model* model,
                                                 const muntin_session_options* options,
                                                 muntin_session** session);
MUNTIN_C_API void muntin_session_destroy(muntin_session* session);

/** Runs into new memory. */
MUNTIN_C_API muntin_status muntin_session_run(muntin_session* session, const muntin_tensor* inputs,
                                              size_t input_count, const muntin_run_options* options,
                                              muntin_outputs** outputs);
/** One of the results, in the model's order. Its name and data live as long as `outputs`. */
MUNTIN_C_API muntin_status muntin_outputs_get(const muntin_outputs* outputs, size_t index,
                                              muntin_tensor* tensor);
MUNTIN_C_API void muntin_outputs_destroy(muntin_outputs* outputs);

/** Runs into the caller's memory: a tensor of exactly the right shape for each output. */
MUNTIN_C_API muntin_status muntin_session_run_into(muntin_session* session,
                                                   const muntin_tensor* inputs, size_t input_count,
                                                   const muntin_tensor* outputs,
                                                   size_t output_count,
                                                   const muntin_run_options* options);
/** Plans for inputs of these shapes, whose data it does not read. It overwrites `outputs` with all
 * of the model's, in its order, with null data and names that live as long as the session. A size
 * that depends on an input's values stays dynamic. */
MUNTIN_C_API muntin_status muntin_session_reshape(muntin_session* session,
                                                  const muntin_tensor* inputs, size_t input_count,
                                                  muntin_tensor* outputs, size_t output_count);

/** Forgets the state that runs have left. */
MUNTIN_C_API muntin_status muntin_session_reset(muntin_session* session);
/** Frees its plans and arenas, which the next run makes again. */
MUNTIN_C_API muntin_status muntin_session_release_memory(muntin_session* session);

/* Generating tokens */

/** One sequence of tokens, with the cache of its keys and values. */
typedef struct muntin_decoder muntin_decoder;

/** As `DecoderOptions`. */
typedef struct muntin_decoder_options {
  size_t size;
  int32_t threads;
  /** Rounds the cache to F16. */
  int32_t f16_cache;
  const char* isa;
  const char* precision;
  /** The most tokens that it may hold. */
  int64_t max_length;
} muntin_decoder_options;

/** As `SamplingOptions`. */
typedef struct muntin_sampling_options {
  size_t size;
  /** With 0, the likeliest token is taken. */
  float temperature;
  /** The share of the probability to draw from. By default all. */
  float top_p;
  /** By default each draw has a new one. */
  const uint64_t* seed;
} muntin_sampling_options;

MUNTIN_C_API muntin_status muntin_decoder_create(const muntin_model* model,
                                                 const muntin_decoder_options* options,
                                                 muntin_decoder** decoder);
MUNTIN_C_API void muntin_decoder_destroy(muntin_decoder* decoder);

/** Starts a new sequence, which attends to a copy of an encoder's output. */
MUNTIN_C_API muntin_status muntin_decoder_set_encoder_output(muntin_decoder* decoder,
                                                             const muntin_tensor* output);
/** Appends tokens. Unless `logits` is null, it gets those for the next token, until the next call.
 */
MUNTIN_C_API muntin_status muntin_decoder_feed(muntin_decoder* decoder, const int64_t* tokens,
                                               size_t count, const muntin_run_options* options,
                                               muntin_tensor* logits);
/** Chooses the next token, and appends it. The model first runs on any that it has not seen. */
MUNTIN_C_API muntin_status muntin_decoder_sample(muntin_decoder* decoder,
                                                 const muntin_sampling_options* sampling,
                                                 const muntin_run_options* options, int64_t* token);
MUNTIN_C_API muntin_status muntin_decoder_length(const muntin_decoder* decoder, int64_t* length);
/** Keeps only so many of the first tokens. */
MUNTIN_C_API muntin_status muntin_decoder_rewind(muntin_decoder* decoder, int64_t length);

/* GEMMs */

/** dst = activation(A * B + C), for a B that is packed once. The types choose the kind:
 *
 * | A | B | C, if there is one | dst | As in C++ |
 * |---|---|---|---|---|
 * | F32 or F16 | The same | The same, broadcast | The same | `cpu::Gemm` |
 * | U8 or S8 | U8 or S8 | S32 [N] | S32, U8 or S8 | `cpu::GemmLowp` |
 * | F32 | U8 [N, bytes], with `block_bits` | F32 [N] | F32 | `cpu::BlockGemm` |
 */
typedef struct muntin_gemm muntin_gemm;

/** An option that is not for the kind of GEMM must be zero. */
typedef struct muntin_gemm_options {
  size_t size;
  int32_t threads;
  /** Whether B is [N, K]. With `block_bits` it always is. */
  int32_t transpose_b;
  const char* isa;
  /** These two are for floats. With `block_bits`, "int8" lets A be rounded. */
  const char* precision;
  /** Such as "relu" or "gelu". */
  const char* activation;

  /** For 8 bits: real = scale * (q - zero_point). A scale of 0 stands for 1. */
  float a_scale;
  int32_t a_zero_point;
  float b_scale;
  int32_t b_zero_point;
  float dst_scale;
  int32_t dst_zero_point;
  /** F32: [N] instead of `b_scale`, or with `block_bits`, [N, blocks]. */
  const muntin_tensor* b_scales;

  /** For block-quantized weights: 4 or 8, and how many along K share a scale. */
  int32_t block_bits;
  int32_t block_size;
  /** U8 [N, bytes], packed as B is. By default each is the middle of its range. */
  const muntin_tensor* block_zero_points;
} muntin_gemm_options;

/** It reads the data of B alone, and does not need that afterwards. `c` may be null. */
MUNTIN_C_API muntin_status muntin_gemm_create(const muntin_tensor* a, const muntin_tensor* b,
                                              const muntin_tensor* c, const muntin_tensor* dst,
                                              const muntin_gemm_options* options,
                                              muntin_gemm** gemm);
MUNTIN_C_API void muntin_gemm_destroy(muntin_gemm* gemm);
/** On memory of the shapes that it was created for. `dst` must not overlap A or C. */
MUNTIN_C_API muntin_status muntin_gemm_run(muntin_gemm* gemm, const void* a, const void* c,
                                           void* dst);

#ifdef __cplusplus
}
#endif

#endif
