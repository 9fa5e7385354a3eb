// A scope guard. The codecs use it too, which are built without exceptions for WebAssembly.
#pragma once

namespace fuselane {

// Calls a function at the end of its scope, however that is left.
template <class Function>
class Finally {
 public:
  explicit Finally(Function function) : function_(function) {}
  Finally(const Finally&) = delete;
  Finally& operator=(const Finally&) = delete;
  ~Finally() { function_(); }

 private:
  Function function_;
};

}  // namespace fuselane
