/* A fully connected layer from C: relu(x * weights + bias), with weights that are packed once. */

#include <muntin/muntin.h>
#include <stdio.h>
#include <stdlib.h>

int main(void) {
  float weights[3][2] = {{1, -1}, {2, -2}, {3, -3}};
  const float bias[2] = {0.5F, 1};
  const float x[3] = {1, 1, 1};
  float y[2] = {0};

  const muntin_tensor a = {.type = MUNTIN_F32, .rank = 2, .shape = {1, 3}};
  const muntin_tensor b = {.data = weights, .type = MUNTIN_F32, .rank = 2, .shape = {3, 2}};
  const muntin_tensor c = {.type = MUNTIN_F32, .rank = 1, .shape = {2}};
  const muntin_tensor dst = {.type = MUNTIN_F32, .rank = 2, .shape = {1, 2}};
  const muntin_gemm_options options = {.size = sizeof options, .threads = 1, .activation = "relu"};

  muntin_gemm* layer = NULL;
  if (muntin_gemm_create(&a, &b, &c, &dst, &options, &layer) != MUNTIN_OK ||
      muntin_gemm_run(layer, x, bias, y) != MUNTIN_OK) {
    fprintf(stderr, "%s\n", muntin_last_error());
  }
  muntin_gemm_destroy(layer);

  printf("%g %g\n", y[0], y[1]);
  return y[0] == 6.5F && y[1] == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
