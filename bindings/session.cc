#include "session.h"

#include <algorithm>
#include <new>
#include <string_view>

namespace fuselane {
namespace {

// js/engine.ts has the same numbers.
enum class Command : uint8_t {
  kOpen,      // threads, packed-weight limit
  kClose,     //
  kName,      // character list
  kAllocate,  // dtype, shape list -> tensor
  kRead,      // tensor
  kDispose,   // tensor
  kApply,     // op, list of (tensor, shape list), list of (name, value list)
              // -> list of (tensor, dtype, shape list)
  kFlush,     //
  kStats,     // -> fl_stats's numbers in order, and the instruction set as a character list
  kGpu,       // A command of gpu_session.cc.
  kProfile,   // One of these:
};

// js/profile.ts has the same numbers.
enum class ProfileCommand : uint8_t {
  kStart,  //
  kStop,   // -> how many steps
  kStep,  // index -> how many inputs, the four numbers, kernel, detail, fused ops, output shape, input shapes
  kLimits,  // -> flops and bytes per second
};

}  // namespace

const char* Session::execute(std::span<double> slots) {
  Mailbox mailbox(slots);
  data_ = {};
  dims_.clear();
  try {
    const fl_status status = dispatch(mailbox);
    if (status == FL_OK) return nullptr;
#ifdef FL_GPU
    if (const char* error = gpu_.take_error()) return error;
#endif
    if (context_ != nullptr || status != FL_OUT_OF_MEMORY) return fl_last_error(context_);
    return "out of memory: there is no room for a context";
  } catch (const std::bad_alloc&) {
    return "out of memory: there is no room for the call's arguments";
  }
}

fl_status Session::dispatch(Mailbox& mailbox) {
  switch (static_cast<Command>(mailbox.take())) {
    case Command::kOpen:
      return open(mailbox);
    case Command::kClose:
      fl_context_destroy(context_);
      context_ = nullptr;
      profile_ = {};
      return FL_OK;
    case Command::kName:
      names_.push_back(mailbox.take_text());
      return FL_OK;
    case Command::kAllocate:
      return allocate(mailbox);
    case Command::kRead:
      return read(mailbox);
    case Command::kDispose:
      return fl_tensor_dispose(context_, mailbox.take());
    case Command::kApply:
      return apply(mailbox);
    case Command::kFlush:
      return fl_flush(context_);
    case Command::kStats:
      return stats(mailbox);
    case Command::kProfile:
      return profile(mailbox);
    case Command::kGpu:
#ifdef FL_GPU
      return gpu_.dispatch(context_, mailbox, data_);
#else
      break;
#endif
  }
  return FL_INVALID_ARGUMENT;
}

fl_status Session::open(Mailbox& mailbox) {
  if (context_ != nullptr) return FL_INVALID_ARGUMENT;
  fl_context_options options{};
  options.threads = static_cast<int32_t>(mailbox.take());
  options.packed_weight_limit = std::min<uint64_t>(mailbox.take(), SIZE_MAX);
  return fl_context_create(&options, &context_);
}

fl_shape Session::take_shape(Mailbox& mailbox) {
  const size_t first = dims_.size();
  for (const double dim : mailbox.take_list()) dims_.push_back(to_size(dim));
  return {dims_.data() + first, dims_.size() - first};
}

const char* Session::take_name(Mailbox& mailbox) const {
  const uint64_t number = mailbox.take();
  return number < names_.size() ? names_[number].c_str() : nullptr;
}

fl_status Session::allocate(Mailbox& mailbox) {
  const auto dtype = static_cast<fl_dtype>(mailbox.take());
  void* data = nullptr;
  fl_tensor tensor = 0;
  const fl_status status = fl_tensor_allocate(context_, dtype, take_shape(mailbox), &data, &tensor);
  if (status == FL_OK) {
    expose(tensor, data);
    mailbox.reply(tensor);
  }
  return status;
}

fl_status Session::read(Mailbox& mailbox) {
  const fl_tensor tensor = mailbox.take();
  const void* data = nullptr;
  const fl_status status = fl_tensor_read(context_, tensor, &data);
  if (status == FL_OK) expose(tensor, const_cast<void*>(data));
  return status;
}

void Session::expose(fl_tensor tensor, void* data) {
  fl_tensor_info info{};
  fl_tensor_lookup(context_, tensor, &info);
  data_ = {static_cast<std::byte*>(data), info.elements * sizeof(float)};
}

fl_status Session::apply(Mailbox& mailbox) {
  dims_.reserve(mailbox.size());  // Shapes point into it, so it must not move.
  const char* op = take_name(mailbox);
  inputs_.resize(mailbox.take_count());
  shapes_.resize(inputs_.size());
  for (size_t i = 0; i < inputs_.size(); ++i) {
    inputs_[i] = {mailbox.take(), &shapes_[i]};
    shapes_[i] = take_shape(mailbox);
  }
  attributes_.resize(mailbox.take_count());
  for (fl_attribute& attribute : attributes_) {
    const char* name = take_name(mailbox);
    const std::span<const double> values = mailbox.take_list();
    attribute = {name, values.data(), values.size()};
  }

  const fl_call call{op, inputs_.data(), inputs_.size(), attributes_.data(), attributes_.size()};
  fl_results results;
  if (const fl_status status = fl_apply_all(context_, &call, &results); status != FL_OK) return status;
  mailbox.reply(results.count);
  for (const fl_tensor result : std::span(results.tensors, results.count)) {
    fl_tensor_info info{};
    fl_tensor_lookup(context_, result, &info);
    mailbox.reply(result, info.dtype);
    mailbox.reply_list(std::span(info.shape.dims, info.shape.rank));
  }
  return FL_OK;
}

fl_status Session::stats(Mailbox& mailbox) const {
  fl_stats s{};
  if (const fl_status status = fl_context_stats(context_, &s); status != FL_OK) return status;
  mailbox.reply(s.threads, s.tensors, s.packed_weights, s.packed_bytes, s.bytes, s.spare_bytes, s.pending,
                s.plans, s.plans_built, s.weights_packed, s.steps_run, s.worker_tasks);
  mailbox.reply_list(std::string_view(s.isa));
  return FL_OK;
}

fl_status Session::profile(Mailbox& mailbox) {
  fl_status status = FL_INVALID_ARGUMENT;
  switch (static_cast<ProfileCommand>(mailbox.take())) {
    case ProfileCommand::kStart:
      profile_ = {};
      return fl_profile_start(context_);
    case ProfileCommand::kStop:
      status = fl_profile_stop(context_, &profile_);
      mailbox.reply(profile_.step_count);
      break;
    case ProfileCommand::kStep:
      return profiled_step(mailbox);
    case ProfileCommand::kLimits: {
      fl_limits limits{};
      status = fl_measure_limits(context_, &limits);
      mailbox.reply(limits.flops_per_second, limits.bytes_per_second);
    }
  }
  return status;
}

fl_status Session::profiled_step(Mailbox& mailbox) const {
  const uint64_t index = mailbox.take();
  if (index >= profile_.step_count) return FL_INVALID_ARGUMENT;
  const fl_profiled_step& step = profile_.steps[index];
  const auto reply_text = [&](const char* text) { mailbox.reply_list(std::string_view(text)); };
  const auto reply_shape = [&](fl_shape shape) { mailbox.reply_list(std::span(shape.dims, shape.rank)); };
  mailbox.reply(step.input_count, step.multiply_adds, step.bytes, step.calls, step.seconds);
  reply_text(step.kernel);
  reply_text(step.detail);
  mailbox.reply(step.fused_count);
  std::for_each_n(step.fused, step.fused_count, reply_text);
  reply_shape(step.output);
  std::for_each_n(step.inputs, step.input_count, reply_shape);
  return FL_OK;
}

}  // namespace fuselane
