#include "core/value.h"

namespace fuselane {

Value::Value(Backlog& backlog, DType dtype, Buffer buffer) : backlog_(backlog), dtype_(dtype) {
  finish(std::move(buffer));
}

Value::Value(Backlog& backlog, DType dtype, std::unique_ptr<Recipe> recipe)
    : backlog_(backlog), dtype_(dtype), recipe_(std::move(recipe)) {
  ++backlog_.recipes;
  backlog_.operands += recipe_->inputs.size();
}

Value::~Value() {
  backlog_.pinned_bytes -= pinned_bytes();
  drop_recipe();
}

void Value::finish(Buffer buffer) {
  buffer_ = std::move(buffer);
  on_host_ = true;
  set_finished(buffer_.bytes());
}

void Value::finish_on_device(std::unique_ptr<DeviceCopy> copy, size_t bytes) {
  device_copy_ = std::move(copy);
  set_finished(bytes);
}

void Value::set_finished(size_t bytes) {
  backlog_.pinned_bytes -= pinned_bytes();
  bytes_ = bytes;
  backlog_.pinned_bytes += pinned_bytes();
  drop_recipe();
}

void Value::add_tensor() {
  backlog_.pinned_bytes -= pinned_bytes();
  ++tensors_;
}

void Value::remove_tensor() {
  --tensors_;
  backlog_.pinned_bytes += pinned_bytes();
  if (!registered()) hooks_.run();
}

// Unwinds the chain with a list: nested destructors would overflow the stack on a long one. The list runs
// through the recipes themselves, so that disposal works when memory has run out.
void Value::drop_recipe() {
  std::unique_ptr<Recipe> doomed = std::move(recipe_);
  while (doomed) {
    const std::unique_ptr<Recipe> recipe = std::move(doomed);
    doomed = std::move(recipe->next_doomed);
    --backlog_.recipes;
    backlog_.operands -= recipe->inputs.size();
    for (Operand& input : recipe->inputs) {
      if (input.value.use_count() == 1 && input.value->recipe_) {
        input.value->recipe_->next_doomed = std::move(doomed);
        doomed = std::move(input.value->recipe_);
      }
      input.value.reset();
    }
  }
}

}  // namespace fuselane
