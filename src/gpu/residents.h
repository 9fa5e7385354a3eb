// The values that have something on the device, and their way there and back.
#pragma once

#include <unordered_map>

#include "core/value.h"
#include "gpu/plan.h"

namespace fuselane::gpu {

class Residents;

class Resident final : public DeviceCopy {
 public:
  // The value's elements, rearranged to be weights.
  struct Packed {
    Id pipeline;
    Index bytes;
    DeviceBuffer buffer;
  };

  Resident(Residents& all, Id ticket, Value& value) : value(value), all_(all), ticket_(ticket) {}
  Resident(const Resident&) = delete;
  Resident& operator=(const Resident&) = delete;
  ~Resident() override;

  Id ticket() const { return ticket_; }

  Value& value;
  DeviceBuffer buffer;
  uint64_t batch = 0;  // That filled the buffer.
  std::vector<Packed> packed;
  std::shared_ptr<const std::string> failure;  // Why its elements are nowhere.

 private:
  Residents& all_;
  Id ticket_;
};

class Residents {
 public:
  Residents(Device& device, Allocator& allocator, fl_gpu_stats& stats)
      : device_(device), allocator_(allocator), stats_(stats) {}

  // One for the value to own.
  std::unique_ptr<Resident> make(Value& value);
  Resident& of(Value& value);

  // Fails for a value that a failed batch was to fill.
  static Status check(Value& value);
  // Gives the value a buffer with its elements, unless it has one.
  void upload(Value& value);
  void request(Value& value);
  Status deliver(Id ticket, std::span<const uint32_t> words);
  // Forgets all that was written from this batch on.
  void void_from(uint64_t batch, const std::string& reason);

 private:
  friend class Resident;

  Device& device_;
  Allocator& allocator_;
  fl_gpu_stats& stats_;
  std::unordered_map<Id, Resident*> by_ticket_;
  Id next_ticket_ = 1;
};

}  // namespace fuselane::gpu
