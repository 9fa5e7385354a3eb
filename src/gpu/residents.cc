#include "gpu/residents.h"

namespace fuselane::gpu {

Resident::~Resident() { all_.by_ticket_.erase(ticket_); }

std::unique_ptr<Resident> Residents::make(Value& value) {
  // Days of training use up 32 bits, while some tensors stay throughout.
  while (by_ticket_.contains(next_ticket_)) ++next_ticket_;
  auto resident = std::make_unique<Resident>(*this, next_ticket_++, value);
  by_ticket_[resident->ticket()] = resident.get();
  return resident;
}

Resident& Residents::of(Value& value) {
  if (!value.device_copy()) value.device_copy() = make(value);
  return static_cast<Resident&>(*value.device_copy());
}

Status Residents::check(Value& value) {
  if (value.on_host()) return {};
  const auto& failure = static_cast<Resident&>(*value.device_copy()).failure;
  return failure ? fail(FL_DEVICE_ERROR, *failure) : Status();
}

void Residents::upload(Value& value) {
  Resident& resident = of(value);
  if (resident.buffer) return;
  DeviceBuffer buffer = device_.buffers.take(static_cast<Index>(value.bytes()));
  device_.commands.add(FL_GPU_WRITE, {buffer.id()}, {value.buffer().as<const std::byte>(), value.bytes()});
  resident.buffer = std::move(buffer);
  resident.batch = device_.commands.batch();
  ++stats_.uploads;
  stats_.uploaded_bytes += value.bytes();
}

void Residents::request(Value& value) {
  const Resident& resident = of(value);
  device_.commands.add(
      FL_GPU_READ,
      {resident.buffer.id(), static_cast<uint32_t>(value.bytes() / kElementBytes), resident.ticket()});
  ++stats_.downloads;
  stats_.downloaded_bytes += value.bytes();
}

Status Residents::deliver(Id ticket, std::span<const uint32_t> words) {
  const auto found = by_ticket_.find(ticket);
  if (found == by_ticket_.end() || found->second->value.on_host() || found->second->failure) return {};
  Value& value = found->second->value;
  if (words.size_bytes() != value.bytes())
    return invalid("the read gave ", words.size_bytes(), " bytes for ", value.bytes());
  FL_ASSIGN(Buffer buffer, allocator_.allocate(static_cast<Index>(value.bytes())));
  std::ranges::copy(words, buffer.as<uint32_t>());
  value.finish(std::move(buffer));
  return {};
}

void Residents::void_from(uint64_t batch, const std::string& reason) {
  const auto failure = std::make_shared<const std::string>(reason);
  for (const auto& [ticket, resident] : by_ticket_) {
    resident->packed.clear();
    if (resident->batch < batch) continue;
    resident->buffer = {};
    if (!resident->value.on_host() && !resident->failure) resident->failure = failure;
  }
}

}  // namespace fuselane::gpu
