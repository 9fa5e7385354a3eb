#include "core/value.h"

namespace fuselane {

Value::Value(Backlog& backlog, DType dtype, Buffer buffer)
    : backlog_(backlog), dtype_(dtype), buffer_(std::move(buffer)) {
  backlog_.pinned_bytes += pinned_bytes();
}

Value::Value(Backlog& backlog, DType dtype, std::unique_ptr<Recipe> recipe)
    : backlog_(backlog), dtype_(dtype), recipe_(std::move(recipe)) {
  ++backlog_.recipes;
}

Value::~Value() {
  backlog_.pinned_bytes -= pinned_bytes();
  drop_recipe();
}

void Value::finish(Buffer buffer) {
  buffer_ = std::move(buffer);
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

// Unwinds the chain with a list: nested destructors would overflow the stack on a long one.
void Value::drop_recipe() {
  if (!recipe_) return;
  std::vector<std::unique_ptr<Recipe>> doomed;
  doomed.push_back(std::move(recipe_));
  while (!doomed.empty()) {
    const std::unique_ptr<Recipe> recipe = std::move(doomed.back());
    doomed.pop_back();
    --backlog_.recipes;
    for (Operand& input : recipe->inputs) {
      if (input.value.use_count() == 1 && input.value->recipe_) {
        doomed.push_back(std::move(input.value->recipe_));
      }
      input.value.reset();
    }
  }
}

}  // namespace fuselane
