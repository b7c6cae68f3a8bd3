// A matrix product with a fused bias and ReLU, from C++.
#include <iostream>
#include <memory>
#include <stdexcept>
#include <vector>

#include <kiln/kiln.h>

namespace {

void check(kiln_status status) {
  if (status != KILN_OK)
    throw std::runtime_error(kiln_last_error());
}

// Owns the handle that `make` gives through its last argument.
template <class Handle, class Make, class... Arguments>
std::shared_ptr<Handle> own(void (*destroy)(Handle *), Make make, Arguments... arguments) {
  Handle *handle = nullptr;
  check(make(arguments..., &handle));
  return {handle, destroy};
}

std::shared_ptr<void> allocate(const std::shared_ptr<kiln_device> &device, size_t bytes) {
  void *memory = nullptr;
  check(kiln_alloc(device.get(), bytes, &memory));
  return {memory, [device](void *gone) { kiln_free(device.get(), gone); }};
}

std::shared_ptr<void> upload(const std::shared_ptr<kiln_device> &device,
                             const std::vector<float> &values) {
  auto memory = allocate(device, values.size() * sizeof(float));
  check(kiln_upload(device.get(), memory.get(), values.data(), values.size() * sizeof(float)));
  return memory;
}

std::vector<float> multiply() {
  const auto device = own(kiln_device_close, kiln_device_open, "auto");
  const auto problem = own(kiln_problem_destroy, kiln_problem_parse,
                           "gemm a=f32:2x3 b=f32:3x2 epilogue=bias_relu epilogue.bias=f32:2");
  const auto plan = own(kiln_plan_destroy, kiln_plan_best, device.get(), problem.get(), nullptr);

  std::vector<float> result(4);
  const auto a = upload(device, {1, 2, 3, 4, 5, 6}), b = upload(device, {1, 0, 0, 1, 1, 1});
  const auto bias = upload(device, {-5, 1}), d = upload(device, result);
  const auto workspace = allocate(device, kiln_plan_describe(plan.get())->workspace_bytes);
  kiln_args args{};
  args.inputs[0] = a.get();
  args.inputs[1] = b.get();
  args.inputs[2] = bias.get();
  args.outputs[0] = d.get();
  check(kiln_run(plan.get(), &args, workspace.get(), nullptr));
  check(kiln_download(device.get(), result.data(), d.get(), result.size() * sizeof(float)));
  return result;
}

} // namespace

int main() try {
  std::cout << "d is";
  for (const float value : multiply())
    std::cout << ' ' << value;
  std::cout << '\n';
} catch (const std::exception &error) {
  std::cerr << error.what() << '\n';
  return 1;
}
