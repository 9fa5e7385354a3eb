#include "program.h"

#include <algorithm>
#include <cstring>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <utility>

#include "../cpp/support/mock_gpu.h"
#include "failing_new.h"
#include "require.h"
#include "scans.h"

namespace flfuzz {
namespace {

// What ASan fills new memory with.
constexpr int32_t kUnwritten = static_cast<int32_t>(0xBEBEBEBE);
// Enough for threads to take part, and too little for an op to take long.
constexpr size_t kMemoryLimit = 1 << 20;

class Program {
 public:
  Program(Choices choices, const std::vector<OpExamples>& ops, void (*announce)(const CallSpec&),
          Tally& tally)
      : choices_(choices), ops_(ops), announce_(announce), tally_(tally) {}

  void run() {
    if (!open()) return;
    while (!choices_.exhausted()) step();
    if (!choices_.one_in(4)) {
      fl_context_limit_memory(context_, kMemoryLimit);
      for (const fl_tensor tensor : handles_) read(tensor);
      fl_tensor_dispose_all(context_);
      serve_gpu();
      const fl_stats left = stats();
      require(left.tensors + left.bytes + left.pending + left.packed_weights == 0,
              "disposal frees everything");
    }
    fl_context_destroy(context_);
    for (const Hook& hook : hooks_) require(hook.runs == 1, "a hook runs once");
  }

 private:
  struct Known {
    std::optional<size_t> op;                    // That made it.
    std::optional<std::vector<int32_t>> values;  // From its first read.
  };
  struct Hook {
    Program* program;
    fl_tensor other;
    size_t action;
    int runs = 0;
  };

  bool open() {
    fl_context_options options{.threads = choices_.among({1, 1, 1, 1, 1, 2, 3}),
                               .isa = fl_isa_name(choices_.below(4)),
                               .packed_weight_limit = choices_.among<size_t>({0, 0, 1, 2000, SIZE_MAX})};
    if (choices_.one_in(64)) options.threads = choices_.among({-1, 0, FL_MAX_THREADS + 1, INT32_MIN});
    if (choices_.one_in(64)) options.isa = "";
    const fl_status status = starved([&] { return fl_context_create(&options, &context_); });
    require((status == FL_OK) == (context_ != nullptr), "a context comes with FL_OK");
    if (choices_.one_in(4) && fl_gpu_attach(context_, &fltest::kLeastGpu, choices_.among({0, 0, 8})) == FL_OK)
      gpu_ = std::make_unique<fltest::MockGpu>(fltest::kLeastGpu);
    return fl_context_limit_memory(context_, kMemoryLimit) == FL_OK;
  }

  void serve_gpu() {
    const std::string broken = gpu_ ? gpu_->serve(context_) : "";
    require(broken.empty(), broken.c_str());
  }

  // Makes a call again for as long as it waits for the GPU.
  template <class Call>
  fl_status patiently(const Call& call) {
    fl_status status = starved(call);
    for (int trips = 0; status == FL_WAITING; ++trips) {
      require(gpu_ && trips < 256, "a wait ends");
      const size_t refused = gpu_->refused_reads;
      serve_gpu();
      status = gpu_->refused_reads > refused ? FL_OUT_OF_MEMORY : starved(call);
    }
    return status;
  }

  void step() {
    switch (choices_.below(16)) {
      case 0:
      case 1:
        return read(any_handle());
      case 2:
      case 3:
        return dispose(any_handle());
      case 4:
        return add_hook(any_handle());
      case 5:
        return choices_.one_in(2) ? allocate() : pass_null();
      case 6:
        return change_context();
      case 7:
        return require(try_scan(context_, choices_, [&](const auto& call) { return starved(call); }),
                       "a scan checks its arguments");
      default:
        return apply();
    }
  }

  // Now and then, makes a call while the standard library runs out of memory.
  template <class Call>
  fl_status starved(const Call& call) {
    if (!choices_.one_in(8)) return call();
    const size_t successes = choices_.below(choices_.among({4, 16, 64, 256}));
    const FailingNew failing(successes, choices_.among<size_t>({1, 2, SIZE_MAX}));
    return call();
  }

  fl_stats stats() const {
    fl_stats result{};
    require(fl_context_stats(context_, &result) == FL_OK, "a context has stats");
    return result;
  }

  // Mostly a recent one, which may have been disposed.
  fl_tensor any_handle() {
    if (handles_.empty() || choices_.one_in(32)) return choices_.among<fl_tensor>({0, 1 << 20, UINT64_MAX});
    return handles_[handles_.size() - 1 - choices_.below(choices_.among({1, 2, 4, 64})) % handles_.size()];
  }

  void keep(fl_tensor tensor, std::optional<size_t> op = {}) {
    require(tensor != 0 && known_.emplace(tensor, Known{op, {}}).second, "a handle is new");
    handles_.push_back(tensor);
  }

  void read(fl_tensor tensor) {
    const void* data = nullptr;
    const fl_status status = patiently([&] { return fl_tensor_read(context_, tensor, &data); });
    const auto found = known_.find(tensor);
    if (status != FL_OK) {
      require(status == FL_NOT_FOUND || status == FL_OUT_OF_MEMORY, "only memory can fail a read");
      return require(found == known_.end() || !found->second.values, "a finished tensor can be read");
    }
    require(found != known_.end(), "a disposed tensor cannot be read");
    fl_tensor_info info{};
    require(fl_tensor_lookup(context_, tensor, &info) == FL_OK, "a tensor has a shape");
    const std::span words(static_cast<const int32_t*>(data), info.elements);
    Known& known = found->second;
    if (known.values) return require(std::ranges::equal(*known.values, words), "a tensor never changes");
    known.values.emplace(words.begin(), words.end());
    if (known.op && !words.empty() && !gpu_) ++tally_.computed[*known.op];
    for (const int32_t word : words) {
      require(word != kUnwritten, "every element is written");
      require(info.dtype != FL_BOOL || word == 0 || word == 1, "a bool is 0 or 1");
    }
    // Kernels may read a vector past the end, so ASan has to allow that. Small blocks are never reused.
    if (words.size() > 4096) return;
    for (const int32_t word : std::span(words.data() + words.size(), 16)) {
      require(word == kUnwritten, "nothing is written past a tensor's end");
    }
  }

  void dispose(fl_tensor tensor) {
    const bool live = known_.erase(tensor) > 0;
    const fl_status status = starved([&] { return fl_tensor_dispose(context_, tensor); });
    require((status == FL_OK) == live, "a live tensor can be disposed, whatever memory is left");
  }

  static void on_dispose(fl_tensor tensor, void* user_data) {
    Hook& hook = *static_cast<Hook*>(user_data);
    fl_context* context = hook.program->context_;
    ++hook.runs;
    fl_tensor_info info{};
    require(fl_tensor_lookup(context, tensor, &info) != FL_OK, "a hook's tensor has left the registry");
    if (hook.action == 0) fl_flush(context);
    if (hook.action == 1 && fl_tensor_dispose(context, hook.other) == FL_OK)
      hook.program->known_.erase(hook.other);
    if (hook.action == 2) {
      const fl_input input{hook.other, nullptr};
      const fl_call call{"neg", &input, 1, nullptr, 0};
      fl_tensor result = 0;
      if (fl_apply(context, &call, &result) == FL_OK) fl_tensor_dispose(context, result);
    }
  }

  void add_hook(fl_tensor tensor) {
    Hook& hook = hooks_.emplace_back(this, any_handle(), choices_.below(4));
    if (starved([&] { return fl_tensor_on_dispose(context_, tensor, on_dispose, &hook); }) != FL_OK)
      hooks_.pop_back();
  }

  void allocate() {
    CallSpec holder;
    add_input(holder, choices_);
    if (choices_.one_in(2)) edit_wildly(holder, choices_);
    const TensorSpec& spec = holder.inputs[0];
    void* data = nullptr;
    fl_tensor tensor = 0;
    const fl_shape shape{spec.shape.data(), spec.shape.size()};
    if (starved([&] { return fl_tensor_allocate(context_, spec.dtype, shape, &data, &tensor); }) != FL_OK)
      return;
    std::memset(data, 0, static_cast<size_t>(spec.count()) * sizeof(int32_t));
    keep(tensor);
  }

  void change_context() {
    const size_t action = choices_.below(8);
    if (action == 0) {
      known_.clear();
      return fl_tensor_dispose_all(context_);
    }
    if (action < 3)
      fl_context_limit_memory(context_, choices_.among<size_t>({1, 2000, 50'000, kMemoryLimit}));
    if (action >= 3) starved([&] { return fl_flush(context_); });
  }

  void pass_null() {
    fl_context* const context = choices_.one_in(2) ? context_ : nullptr;
    const fl_tensor tensor = any_handle();
    const int64_t one = 1;
    fl_tensor result = 0;
    void* data = nullptr;
    const fl_call call{"neg", nullptr, 0, nullptr, 0};
    for (const fl_status status :
         {fl_context_create(nullptr, nullptr), fl_context_stats(context, nullptr), fl_flush(nullptr),
          fl_context_limit_memory(nullptr, 1), fl_tensor_dispose(nullptr, tensor),
          fl_tensor_create(context, FL_INT32, {&one, 1}, nullptr, &result),
          fl_tensor_create(context, FL_INT32, {nullptr, 1}, &one, &result),
          fl_tensor_create(context, FL_INT32, {&one, SIZE_MAX}, &one, &result),
          fl_tensor_create(context, FL_INT32, {&one, 1}, &one, nullptr),
          fl_tensor_allocate(context, FL_INT32, {&one, 1}, nullptr, &result),
          fl_tensor_allocate(context, FL_INT32, {&one, 1}, &data, nullptr),
          fl_tensor_borrow(context, FL_INT32, {&one, 1}, nullptr, &result),
          fl_tensor_borrow(context, FL_INT32, {nullptr, 1}, &one, &result),
          fl_tensor_lookup(context, tensor, nullptr), fl_tensor_read(context, tensor, nullptr),
          fl_tensor_on_dispose(context, tensor, nullptr, nullptr), fl_apply(context, nullptr, &result),
          fl_apply(context, &call, nullptr), fl_apply_all(context, &call, nullptr)}) {
      require(status != FL_OK, "a null pointer is refused");
    }
    require(fl_last_error(context) != nullptr && fl_tensor_count(nullptr) == 0, "a null context is harmless");
  }

  // Builds on a live tensor, which is what gives the fusions something to do.
  void chain(CallSpec& spec) {
    const fl_tensor tensor = any_handle();
    if (spec.inputs.empty()) return;
    TensorSpec& chosen = choices_.one_in(3) ? choices_.from(spec.inputs) : spec.inputs[0];
    chosen.existing = tensor;
    fl_tensor_info info{};
    if (fl_tensor_lookup(context_, tensor, &info) != FL_OK ||
        chosen.count() == static_cast<double>(info.elements))
      return;
    const std::vector<int64_t> old = chosen.shape;
    for (TensorSpec& input : spec.inputs) {
      const size_t skipped =
          &input != &chosen && choices_.one_in(2) ? choices_.below(info.shape.rank + 1) : 0;
      if (input.shape == old)
        input.shape.assign(info.shape.dims + skipped, info.shape.dims + info.shape.rank);
    }
  }

  void corrupt(BoundCall& bound) {
    static constexpr fl_shape kNoDims{nullptr, 2};
    const size_t fault = choices_.below(8);
    if (fault == 0) bound.call.op = choices_.among<const char*>({nullptr, "", "no such op"});
    if (fault == 1) bound.call.inputs = nullptr;
    if (fault == 2) bound.call.attributes = nullptr;
    if (fault == 3 && !bound.inputs.empty()) choices_.from(bound.inputs).shape = &kNoDims;
    if (fault == 4 && !bound.inputs.empty()) choices_.from(bound.inputs).tensor = any_handle();
    if (bound.attributes.empty()) return;
    if (fault == 5) choices_.from(bound.attributes).name = nullptr;
    if (fault == 6) choices_.from(bound.attributes).values = nullptr;
    if (fault == 7) bound.attributes.back() = bound.attributes.front();
  }

  void apply() {
    const size_t op = choices_.below(ops_.size());
    CallSpec spec = choices_.from(ops_[op].calls);
    while (choices_.one_in(2)) resize(spec, choices_);
    while (choices_.one_in(5)) edit_gently(spec, ops_[op].attributes, choices_);
    while (choices_.one_in(3)) edit_wildly(spec, choices_);
    while (choices_.one_in(3)) chain(spec);
    announce_(spec);
    BoundCall bound(context_, spec);
    if (choices_.one_in(32)) corrupt(bound);

    const size_t before = fl_tensor_count(context_);
    fl_results results{.tensors = {}, .count = 1};
    const bool all = !choices_.one_in(4);
    const fl_status status = patiently([&] {
      return all ? fl_apply_all(context_, &bound.call, &results)
                 : fl_apply(context_, &bound.call, results.tensors);
    });
    ++tally_.calls;
    if (status != FL_OK) {
      require(*fl_last_error(context_) != 0, "a failure has a message");
      return require(fl_tensor_count(context_) == before, "a failed call registers nothing");
    }
    ++tally_.accepted;
    require(fl_tensor_count(context_) == before + results.count, "a call registers its results");
    // Inputs that stay can be shared with later calls, and have their weights cached.
    if (choices_.one_in(3)) {
      for (const fl_tensor input : std::exchange(bound.owned, {})) keep(input);
    }
    for (const fl_tensor result : std::span(results.tensors, results.count)) keep(result, op);
    // An intermediate that is dropped is free to be fused away.
    for (const TensorSpec& input : spec.inputs) {
      if (input.existing != 0 && choices_.one_in(2)) dispose(input.existing);
    }
  }

  Choices choices_;
  const std::vector<OpExamples>& ops_;
  void (*announce_)(const CallSpec&);
  Tally& tally_;
  fl_context* context_ = nullptr;
  std::unique_ptr<fltest::MockGpu> gpu_;  // Some programs go through the GPU's planner and shader writer.
  std::vector<fl_tensor> handles_;        // All that there have been.
  std::map<fl_tensor, Known> known_;      // The live ones.
  std::deque<Hook> hooks_;
};

}  // namespace

void run_program(Choices choices, const std::vector<OpExamples>& ops, void (*announce)(const CallSpec& call),
                 Tally& tally) {
  Program(choices, ops, announce, tally).run();
}

}  // namespace flfuzz
