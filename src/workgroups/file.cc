#include "workgroups/file.h"

#include "metadata_generated.h"

namespace fuselane::workgroups {
namespace {

constexpr uint32_t kVersion = 1;

Status check_length(size_t bytes) {
  if (bytes <= FL_MAX_WORKGROUPS_BYTES) return {};
  return invalid("the file is past the limit of ", int{FL_MAX_WORKGROUPS_BYTES}, " bytes");
}

// Tables can share what they point to, so a small file can unfold into any amount.
class Reader {
 public:
  Result<Section> section(const metadata::HardcodedWorkgroups& table) {
    if (table.gpu_info() == nullptr) return invalid("it has no gpu_info");
    if (table.workgroups() == nullptr) return invalid("it has no list of workgroups");
    Section section{text(table.gpu_info()), text(table.vendor()), text(table.architecture()), {}};
    FL_TRY(check_unfolded());
    for (const metadata::HardcodedWorkgroup* listed : *table.workgroups()) {
      Result<Entry> read = entry(*listed);
      if (!read.ok()) return read.take_status().within("workgroup " + std::to_string(section.entries.size()));
      section.entries.push_back(read.take());
    }
    return section;
  }

 private:
  Result<Entry> entry(const metadata::HardcodedWorkgroup& table) {
    const metadata::Uint3* size = table.size();
    if (size == nullptr) return invalid("it has no size");
    Entry entry{{size->x(), size->y(), size->z()}, {}, text(table.key()), {}};
    if (const auto* nodes = table.node_indices()) {
      entry.nodes.assign(nodes->begin(), nodes->end());
    } else if (entry.key.empty()) {
      return invalid("it has neither node_indices nor a key");
    }
    if (const auto* tile = table.tile())
      entry.tile = {tile->rows(), tile->vectors(), tile->shared() ? 1U : 0U};
    unfolded_ += (4 + entry.nodes.size()) * sizeof(uint32_t);
    FL_TRY(check_unfolded());
    FL_TRY(check(entry.size, entry.tile));
    return entry;
  }

  std::string text(const flatbuffers::String* string) {
    std::string result = flatbuffers::GetString(string);
    unfolded_ += 4 + result.size();
    return result;
  }

  Status check_unfolded() const {
    if (unfolded_ <= size_t{2} * FL_MAX_WORKGROUPS_BYTES) return {};
    return invalid("the file's tables share their contents, and unfold past the limit on its size");
  }

  size_t unfolded_ = 0;
};

using Builder = flatbuffers::FlatBufferBuilder;

flatbuffers::Offset<flatbuffers::String> unless_empty(Builder& builder, const std::string& text) {
  return text.empty() ? 0 : builder.CreateString(text);
}

// What is built first ends the file. That is always a vector, which has no padding that a cut could hide in.
auto write(Builder& builder, const Entry& entry) {
  const auto nodes = builder.CreateVector(entry.nodes);
  const auto size = metadata::CreateUint3(builder, entry.size.x, entry.size.y, entry.size.z);
  const auto key = unless_empty(builder, entry.key);
  const auto [rows, vectors, shared] = entry.tile;
  const auto tile = rows == 0 ? 0 : metadata::CreateTile(builder, rows, vectors, shared != 0);
  return metadata::CreateHardcodedWorkgroup(builder, size, nodes, key, tile);
}

auto write(Builder& builder, const Section& section) {
  std::vector<flatbuffers::Offset<metadata::HardcodedWorkgroup>> entries(section.entries.size());
  for (size_t i = 0; i < entries.size(); ++i) entries[i] = write(builder, section.entries[i]);
  const auto list = builder.CreateVector(entries);
  const auto name = builder.CreateString(section.name);
  const auto vendor = unless_empty(builder, section.vendor);
  const auto architecture = unless_empty(builder, section.architecture);
  return metadata::CreateHardcodedWorkgroups(builder, name, list, vendor, architecture);
}

}  // namespace

Status check(const fl_uint3& size, const fl_tile& tile) {
  if (size.x == 0 || size.y == 0 || size.z == 0) {
    return invalid("the size ", size.x, "x", size.y, "x", size.z, " has a zero");
  }
  if (tile.rows == 0 && tile.vectors == 0 && tile.shared == 0) return {};
  if (tile.shared > 1) return invalid("a tile's `shared` is 0 or 1, not ", tile.shared);
  if (tile.rows < 1 || tile.rows > 16 || tile.vectors < 1 || tile.vectors > 8) {
    return invalid("a tile has 1 to 16 rows and 1 to 8 vectors, not ", tile.rows, " and ", tile.vectors);
  }
  return {};
}

Result<File> parse(std::span<const uint8_t> bytes) {
  FL_TRY(check_length(bytes.size()));
  constexpr size_t kHeaderBytes = 8;
  if (bytes.size() < kHeaderBytes) return invalid("the file is cut short, at ", bytes.size(), " bytes");
  // The library reads whole words, and the caller's bytes may start anywhere.
  const std::vector<uint8_t> aligned(bytes.begin(), bytes.end());
  if (!metadata::FlowMetadataBufferHasIdentifier(aligned.data())) {
    return invalid("the file is not workgroup metadata: it lacks the identifier AFFL");
  }
  flatbuffers::Verifier verifier(aligned.data(), aligned.size());
  if (!metadata::VerifyFlowMetadataBuffer(verifier)) return invalid("the file is cut short or damaged");

  const metadata::FlowMetadata& root = *metadata::GetFlowMetadata(aligned.data());
  if (root.version() > kVersion) {
    return fail(FL_UNSUPPORTED, "the file has format ", root.version(), ", and this release reads up to ",
                kVersion);
  }
  if (root.workgroups() == nullptr) return invalid("the file has no CustomWorkgroups table");
  const auto* sections = root.workgroups()->hardcoded_workgroups();
  if (sections == nullptr) return invalid("the file has no list of hardcoded_workgroups");
  File file;
  Reader reader;
  for (const metadata::HardcodedWorkgroups* table : *sections) {
    Result<Section> read = reader.section(*table);
    if (!read.ok()) return read.take_status().within("device " + std::to_string(file.size()));
    file.push_back(read.take());
  }
  return file;
}

Result<std::vector<uint8_t>> serialize(const File& file) {
  Builder builder;
  std::vector<flatbuffers::Offset<metadata::HardcodedWorkgroups>> sections(file.size());
  for (size_t i = 0; i < sections.size(); ++i) sections[i] = write(builder, file[i]);
  const auto custom = metadata::CreateCustomWorkgroups(builder, builder.CreateVector(sections));
  metadata::FinishFlowMetadataBuffer(builder, metadata::CreateFlowMetadata(builder, custom, kVersion));
  FL_TRY(check_length(builder.GetSize()));
  return std::vector<uint8_t>(builder.GetBufferPointer(), builder.GetBufferPointer() + builder.GetSize());
}

}  // namespace fuselane::workgroups
