#include "gpu_session.h"

#include <cstring>
#include <string_view>

namespace fuselane {
namespace {

// js/webgpu/protocol.ts has the same numbers. Bulk data comes in by kPut, and goes out by kGet.
enum class Command : uint8_t {
  kAttach,   // four names, fl_gpu_device's limits in order, CPU elements
  kPut,      // words
  kGet,      //
  kTake,     // -> batch, words
  kDeliver,  // ticket
  kFail,     // batch, lost, reason
  kStats,    // -> fl_gpu_stats's numbers in order
  kClear,    // Empties the file,
  kLoad,     // bytes
  kUse,      // and applies it.
  kKeep,     // shader, candidate. The first candidate removes its entry.
  kSave,     // -> bytes
  kSurvey,   // action -> shaders
  kShader,   // shader -> node, candidates, key
  kTry,      // shader, candidate, repeats -> size, tile, source
};

uint32_t take_32(Mailbox& mailbox) {
  return static_cast<uint32_t>(std::min<uint64_t>(mailbox.take(), UINT32_MAX));
}

fl_status reply_stats(fl_context* context, Mailbox& mailbox) {
  fl_gpu_stats s{};
  const fl_status status = fl_gpu_get_stats(context, &s);
  mailbox.reply(s.bytes, s.spare_bytes, s.pipelines, s.plans, s.dispatches, s.flushes, s.weights_packed,
                s.uploads, s.uploaded_bytes, s.downloads, s.downloaded_bytes, s.cpu_primitives,
                s.cpu_products);
  return status;
}

fl_status reply_shader(fl_context* context, Mailbox& mailbox) {
  fl_gpu_surveyed surveyed{};
  if (const fl_status status = fl_gpu_shader(context, take_32(mailbox), &surveyed); status != FL_OK)
    return status;
  mailbox.reply(surveyed.shader.node, surveyed.candidates);
  mailbox.reply_list(std::string_view(surveyed.shader.key));
  return FL_OK;
}

fl_status try_candidate(fl_context* context, Mailbox& mailbox) {
  const uint32_t shader = take_32(mailbox);
  const uint32_t candidate = take_32(mailbox);
  fl_workgroup w{};
  const fl_status status = fl_gpu_try(context, shader, candidate, take_32(mailbox), &w);
  mailbox.reply(w.size.x, w.size.y, w.size.z, w.tile.rows, w.tile.vectors, w.tile.shared, int{w.source});
  return status;
}

}  // namespace

fl_status GpuSession::dispatch(fl_context* context, Mailbox& mailbox, std::span<std::byte>& data) {
  const std::span<const uint32_t> outgoing = std::exchange(outgoing_, {});
  switch (static_cast<Command>(mailbox.take())) {
    case Command::kAttach:
      return attach(context, mailbox);
    case Command::kPut:
      words_ = std::vector<uint32_t>(take_32(mailbox));
      data = std::as_writable_bytes(std::span(words_));
      return FL_OK;
    case Command::kGet:
      data = std::as_writable_bytes(std::span(const_cast<uint32_t*>(outgoing.data()), outgoing.size()));
      return FL_OK;
    case Command::kTake: {
      fl_gpu_batch batch{};
      const fl_status status = fl_gpu_take(context, &batch);
      outgoing_ = {batch.words, batch.count};
      mailbox.reply(batch.number, batch.count);
      return status;
    }
    case Command::kDeliver: {
      const std::vector<uint32_t> words = std::exchange(words_, {});
      return fl_gpu_deliver(context, take_32(mailbox), words.data(), words.size());
    }
    case Command::kFail: {
      const uint64_t batch = mailbox.take();
      const bool lost = mailbox.take() != 0;
      return fl_gpu_fail(context, batch, lost ? 1 : 0, mailbox.take_text().c_str());
    }
    case Command::kStats:
      return reply_stats(context, mailbox);
    case Command::kClear:
      file_.reset(fl_workgroups_create());
      return on_file(file_ ? FL_OK : FL_OUT_OF_MEMORY);
    case Command::kLoad:
      return on_file(fl_workgroups_load(file_.get(), words_.data(),
                                        std::min<uint64_t>(mailbox.take(), 4 * words_.size())));
    case Command::kUse:
      return fl_gpu_use_workgroups(context, file_.get());
    case Command::kKeep:
      return keep(context, mailbox);
    case Command::kSave:
      return save(mailbox);
    case Command::kSurvey: {
      size_t count = 0;
      const fl_status status = fl_gpu_survey(context, static_cast<int32_t>(mailbox.take()), &count);
      mailbox.reply(count);
      return status;
    }
    case Command::kShader:
      return reply_shader(context, mailbox);
    case Command::kTry:
      return try_candidate(context, mailbox);
  }
  return FL_INVALID_ARGUMENT;
}

fl_status GpuSession::attach(fl_context* context, Mailbox& mailbox) {
  // A braced list is evaluated in order.
  names_ = {mailbox.take_text(), mailbox.take_text(), mailbox.take_text(), mailbox.take_text()};
  device_ = {names_[0].c_str(),
             names_[1].c_str(),
             names_[2].c_str(),
             names_[3].c_str(),
             {take_32(mailbox), take_32(mailbox), take_32(mailbox)},
             take_32(mailbox),
             take_32(mailbox),
             take_32(mailbox),
             mailbox.take()};
  return fl_gpu_attach(context, &device_, take_32(mailbox));
}

fl_status GpuSession::keep(fl_context* context, Mailbox& mailbox) {
  const uint32_t shader = take_32(mailbox);
  const uint32_t candidate = take_32(mailbox);
  fl_gpu_surveyed surveyed{};
  fl_workgroup workgroup{};
  if (const fl_status status = fl_gpu_shader(context, shader, &surveyed); status != FL_OK) return status;
  if (const fl_status status = fl_gpu_try(context, shader, candidate, 0, &workgroup); status != FL_OK)
    return status;
  return on_file(
      fl_workgroups_set(file_.get(), &device_, &surveyed.shader, candidate > 0 ? &workgroup : nullptr));
}

fl_status GpuSession::save(Mailbox& mailbox) {
  const void* bytes = nullptr;
  size_t size = 0;
  if (const fl_status status = fl_workgroups_save(file_.get(), &bytes, &size); status != FL_OK)
    return on_file(status);
  words_.assign((size + 3) / 4, 0);
  std::memcpy(words_.data(), bytes, size);
  outgoing_ = words_;
  mailbox.reply(size);
  return FL_OK;
}

fl_status GpuSession::on_file(fl_status status) {
  if (status != FL_OK) error_ = fl_workgroups_error(file_.get());
  return status;
}

}  // namespace fuselane
