/* Runs a model from C, on a blank picture, and prints its outputs.
 *
 *     classify [MODEL]
 */

#include <muntin/muntin.h>
#include <stdio.h>
#include <stdlib.h>

static void check(muntin_status status) {
  if (status == MUNTIN_OK) return;
  fprintf(stderr, "%s\n", muntin_last_error());
  exit(EXIT_FAILURE);
}

static size_t count_elements(const muntin_tensor* tensor) {
  size_t count = 1;
  for (int axis = 0; axis < tensor->rank; ++axis) count *= (size_t)tensor->shape[axis];
  return count;
}

int main(int count, char** arguments) {
  muntin_model* model = NULL;
  check(
      muntin_model_load(count > 1 ? arguments[1] : "examples/quickstart/model.onnx", NULL, &model));

  muntin_spec spec = {.size = sizeof spec};
  check(muntin_model_input(model, 0, &spec));
  muntin_tensor input = spec.tensor;
  for (int axis = 0; axis < input.rank; ++axis) {
    if (input.shape[axis] == MUNTIN_DYNAMIC) input.shape[axis] = 1;
  }
  input.type = MUNTIN_F32;
  input.data = calloc(count_elements(&input), sizeof(float));

  muntin_session* session = NULL;
  const muntin_session_options options = {.size = sizeof options, .threads = 2};
  check(muntin_session_create(model, &options, &session));

  muntin_outputs* outputs = NULL;
  const muntin_run_options limit = {.size = sizeof limit, .timeout_seconds = 60};
  check(muntin_session_run(session, &input, 1, &limit, &outputs));

  muntin_tensor scores;
  check(muntin_outputs_get(outputs, 0, &scores));
  double sum = 0;
  for (size_t i = 0; scores.type == MUNTIN_F32 && i < count_elements(&scores); ++i) {
    const float score = ((const float*)scores.data)[i];
    printf("%s[%zu] = %g\n", scores.name, i, score);
    sum += score;
  }

  muntin_outputs_destroy(outputs);
  muntin_session_destroy(session);
  muntin_model_destroy(model);
  free(input.data);
  /* The bundled model gives probabilities. */
  return count > 1 || (sum > 0.999 && sum < 1.001) ? EXIT_SUCCESS : EXIT_FAILURE;
}
