// The entry points of workgroups.h.
#include "core/exhaustion.h"
#include "workgroups/choice.h"

using namespace fuselane;  // NOLINT(google-build-using-namespace)

namespace {

template <class Body>
fl_status guarded(fl_workgroups* workgroups, bool has_pointers, const Body& body) {
  if (workgroups == nullptr) return FL_INVALID_ARGUMENT;
  fl_status code = FL_OK;
  const bool finished = within_memory([&] {
    const Status status = has_pointers ? body() : invalid("an argument is a null pointer");
    if (!status.ok()) workgroups->error = status.message();
    code = status.code();
  });
  if (finished) return code;
  workgroups->error = "no memory";  // Fits a string's own bytes.
  return FL_OUT_OF_MEMORY;
}

}  // namespace

fl_workgroups* fl_workgroups_create() { return new (std::nothrow) fl_workgroups; }

void fl_workgroups_destroy(fl_workgroups* workgroups) { delete workgroups; }

const char* fl_workgroups_error(const fl_workgroups* workgroups) {
  return workgroups != nullptr ? workgroups->error.c_str() : "there are no workgroups";
}

fl_status fl_workgroups_load(fl_workgroups* workgroups, const void* bytes, size_t size) {
  return guarded(workgroups, bytes != nullptr || size == 0, [&]() -> Status {
    FL_ASSIGN(workgroups->file, workgroups::parse({static_cast<const uint8_t*>(bytes), size}));
    return {};
  });
}

fl_status fl_workgroups_save(fl_workgroups* workgroups, const void** bytes, size_t* size) {
  return guarded(workgroups, bytes != nullptr && size != nullptr, [&]() -> Status {
    FL_ASSIGN(workgroups->saved, workgroups::serialize(workgroups->file));
    *bytes = workgroups->saved.data();
    *size = workgroups->saved.size();
    return {};
  });
}

fl_status fl_workgroups_set(fl_workgroups* workgroups, const fl_gpu_device* device, const fl_shader* shader,
                            const fl_workgroup* workgroup) {
  return guarded(workgroups, device != nullptr && shader != nullptr,
                 [&] { return workgroups::set(workgroups->file, *device, *shader, workgroup); });
}

fl_status fl_workgroups_choose(const fl_workgroups* workgroups, const fl_gpu_device* device,
                               const fl_shader* shader, fl_workgroup* workgroup) {
  if (device == nullptr || shader == nullptr || workgroup == nullptr) return FL_INVALID_ARGUMENT;
  const workgroups::File none;
  fl_status code = FL_OUT_OF_MEMORY;
  (void)within_memory([&] {
    const fl_status checked = workgroups::check(*device).code();
    if (checked == FL_OK)
      *workgroup = workgroups::choose(workgroups != nullptr ? workgroups->file : none, *device, *shader);
    code = checked;
  });
  return code;
}
