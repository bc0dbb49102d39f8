// A kernel sliding over a channels-last image.

// As SlidingAxis, with the image's stride.
struct Axis {
  int inputs, outputs, kernel, stride, dilation, pad_before, pad_after, pixel_stride;
};

struct Image {
  Axis y, x;
  int batch_stride, channel_stride, channels;
};
