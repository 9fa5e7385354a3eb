// A convolution, a matrix product and fo-pooling, through the C++ wrapper.
#include <cstdlib>
#include <fuselane/fo_pool.hpp>
#include <fuselane/fuselane.hpp>
#include <iostream>

namespace {

void print(const char* name, std::span<const float> values) {
  std::cout << name << ':';
  for (const float value : values) std::cout << ' ' << value;
  std::cout << '\n';
}

}  // namespace

int main() try {
  const fl::Context context;
  const std::vector<fl::Attribute> relu{{"activation", {FL_RELU}}};

  const fl::Tensor image = context.floats({1, 3, 3, 1}, {1, 2, 3, 4, 5, 6, 7, 8, 9});
  const fl::Tensor filter = context.floats({2, 2, 1, 1}, {1, 0, 0, 2});
  print("conv2d", context.apply("conv2d", {image, filter}, relu).floats());

  const fl::Tensor a = context.floats({2, 2}, {1, 2, 3, 4});
  const fl::Tensor b = context.floats({2, 2}, {5, 6, 7, -4});
  print("matmul", context.apply("matmul", {a, b}, relu).floats());

  const std::vector<float> x{2, 4, 8};
  const std::vector<float> forget{0.5, 0.5, 0.5};
  std::vector<float> c(3);
  fl::FoPool<float>{{.batch = 1, .steps = 3, .channels = 1}, x, forget}.forward(context, c);
  print("fo_pool", c);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
