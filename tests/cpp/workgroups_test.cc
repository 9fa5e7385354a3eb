// fuselane/workgroups.h: the choice of a size, and the file.
#include "fuselane/workgroups.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "support/array.h"
#include "support/flat_bytes.h"

namespace fltest {
namespace {

using flat::list;
using flat::Ref;
using flat::table;
using flat::text;
using Bytes = std::vector<uint8_t>;
using Size = std::array<uint32_t, 3>;

Size size_of(const fl_uint3& size) { return {size.x, size.y, size.z}; }

fl_gpu_device device(const char* name, const char* vendor = nullptr, const char* architecture = nullptr) {
  return {name, nullptr, vendor, architecture, {256, 256, 64}, 256, 0, 0, 0};
}
fl_shader node(uint32_t index, const char* key = nullptr) { return {index, key, {1000, 1000, 1}, {}}; }

// Fields in the order of TFLite's metadata.fbs, workgroups.fbs and common.fbs, and then ours.
Ref entry(uint32_t x, std::vector<flat::Slot> nodes) {
  return table({table({x, 1U, 1U}), list(std::move(nodes))});
}
Ref section(const char* name, std::vector<flat::Slot> entries) {
  return table({text(name), list(std::move(entries))});
}
Ref family(const char* name, const char* vendor, const char* architecture, uint32_t x) {
  return table({text(name), list({entry(x, {0U})}), text(vendor), text(architecture)});
}
Bytes file_of(std::vector<flat::Slot> sections) {
  return flat::file(table({table({list(std::move(sections))})}));
}

class Workgroups : public testing::Test {
 protected:
  ~Workgroups() override { fl_workgroups_destroy(sizes_); }

  void load(const Bytes& bytes) {
    ASSERT_EQ(fl_workgroups_load(sizes_, bytes.data(), bytes.size()), FL_OK) << fl_workgroups_error(sizes_);
  }
  Bytes save() {
    const void* bytes = nullptr;
    size_t size = 0;
    EXPECT_EQ(fl_workgroups_save(sizes_, &bytes, &size), FL_OK);
    return {static_cast<const uint8_t*>(bytes), static_cast<const uint8_t*>(bytes) + size};
  }
  void set(const fl_gpu_device& on, const fl_shader& shader, uint32_t x, fl_tile tile = {}) {
    const fl_workgroup workgroup{{x, 1, 1}, tile, FL_FROM_FILE};
    ASSERT_EQ(fl_workgroups_set(sizes_, &on, &shader, x == 0 ? nullptr : &workgroup), FL_OK);
  }
  fl_workgroup choose(const fl_gpu_device& on, const fl_shader& shader) const {
    fl_workgroup chosen{};
    EXPECT_EQ(fl_workgroups_choose(sizes_, &on, &shader, &chosen), FL_OK);
    return chosen;
  }
  // The x of the file's size, or 0 where the file has none.
  uint32_t listed(const fl_gpu_device& on, const fl_shader& shader = node(0)) const {
    const fl_workgroup chosen = choose(on, shader);
    return chosen.source == FL_FROM_FILE ? chosen.size.x : 0;
  }
  void refuses(const Bytes& bytes, const std::string& reason, fl_status status = FL_INVALID_ARGUMENT) {
    const Bytes before = save();
    EXPECT_EQ(fl_workgroups_load(sizes_, bytes.data(), bytes.size()), status) << bytes.size() << " bytes";
    const std::string error = fl_workgroups_error(sizes_);
    EXPECT_NE(error.find(reason), std::string::npos) << error;
    EXPECT_EQ(save(), before);
  }

  fl_workgroups* const sizes_ = fl_workgroups_create();
};

TEST_F(Workgroups, TakesTheShadersSizeThenTheFilesThenTheRules) {
  load(file_of({section("A", {entry(7, {0U})})}));
  const fl_workgroup required = choose(device("A"), {0, nullptr, {9, 9, 9}, {2, 3, 4}});
  EXPECT_EQ(required.source, FL_FROM_SHADER);
  EXPECT_EQ(size_of(required.size), (Size{2, 3, 4}));
  EXPECT_EQ(listed(device("A")), 7);
  EXPECT_EQ(choose(device("A"), node(1)).source, FL_FROM_RULE);
  EXPECT_EQ(choose(device("B"), node(0)).source, FL_FROM_RULE);
}

TEST_F(Workgroups, TheRuleFollowsTheWorkloadAndTheDevice) {
  const auto rule = [&](const char* vendor, fl_uint3 workload) {
    return size_of(choose(device("A", vendor), {0, nullptr, workload, {}}).size);
  };
  EXPECT_EQ(rule("nvidia", {1000, 1, 1}), (Size{128, 1, 1}));
  EXPECT_EQ(rule("nvidia", {4, 1000, 1}), (Size{4, 32, 1}));
  EXPECT_EQ(rule("qualcomm", {4, 1000, 1}), (Size{4, 16, 1}));
  EXPECT_EQ(rule("nvidia", {1, 1, 1000}), (Size{1, 1, 64}));
  EXPECT_EQ(rule(nullptr, {0, 0, 0}), (Size{1, 1, 1}));
}

TEST_F(Workgroups, HalvesEachAxisAndThenTheLargest) {
  const auto clamped = [&](fl_uint3 size) {
    return size_of(choose(device("A"), {0, nullptr, {}, size}).size);
  };
  EXPECT_EQ(clamped({256, 1, 1}), (Size{256, 1, 1}));
  EXPECT_EQ(clamped({257, 1, 1}), (Size{128, 1, 1}));
  EXPECT_EQ(clamped({1, 1, 100}), (Size{1, 1, 50}));
  EXPECT_EQ(clamped({2, 64, 4}), (Size{2, 32, 4}));
  // Of equal axes the first is halved, as in TFLite.
  EXPECT_EQ(clamped({8, 8, 8}), (Size{4, 8, 8}));
  EXPECT_EQ(clamped({1, 32, 32}), (Size{1, 16, 16}));
  EXPECT_EQ(clamped({UINT32_MAX, UINT32_MAX, UINT32_MAX}), (Size{3, 7, 7}));
}

TEST_F(Workgroups, ClampsAnySizeFromAnySourceToAnyDevice) {
  Random random;
  const auto any = [&](uint32_t bits) {
    return 1 + static_cast<uint32_t>(random.bits() % (1U << random.bits() % bits));
  };
  const auto product = [](const Size& size) { return uint64_t{size[0]} * size[1] * size[2]; };
  for (int i = 0; i < 2000; ++i) {
    fl_gpu_device on = device("A");
    on.max_size = {any(12), any(12), any(12)};
    on.max_invocations = any(12);
    const fl_workgroup asked{{any(32), any(32), any(32)}, {}, FL_FROM_FILE};
    Size expected = size_of(asked.size);
    for (size_t axis = 0; axis < 3; ++axis) {
      while (expected[axis] > size_of(on.max_size)[axis]) expected[axis] /= 2;
    }
    while (product(expected) > on.max_invocations) *std::ranges::max_element(expected) /= 2;

    const fl_shader shader = node(0);
    ASSERT_EQ(fl_workgroups_set(sizes_, &on, &shader, &asked), FL_OK);
    ASSERT_EQ(size_of(choose(on, shader).size), expected);
    ASSERT_EQ(size_of(choose(on, {0, nullptr, {}, asked.size}).size), expected);
    const Size rule = size_of(choose(on, {1, nullptr, asked.size, {}}).size);
    ASSERT_TRUE(product(rule) >= 1 && product(rule) <= on.max_invocations);
    ASSERT_TRUE(std::ranges::equal(rule, size_of(on.max_size), std::less_equal()));
  }
}

TEST_F(Workgroups, MatchesTheNameBeforeVendorAndArchitecture) {
  load(file_of({family("A", "v", "old", 2), family("B", "v", "new", 3), family("C", "v", "new", 4),
                section("w new", {entry(5, {0U})})}));
  EXPECT_EQ(listed(device("C", "v", "new")), 4);
  EXPECT_EQ(listed(device("D", "v", "new")), 3);
  EXPECT_EQ(listed(device("", "v", "old")), 2);
  EXPECT_EQ(listed(device(nullptr, "w", "new")), 5);
  EXPECT_EQ(listed(device("D", "v", "newer")), 0);
  EXPECT_EQ(listed(device("D", "u", "new")), 0);
  EXPECT_EQ(listed(device(nullptr)), 0);
  fl_gpu_device described = device("D");
  described.description = "C";
  EXPECT_EQ(listed(described), 4);
}

TEST_F(Workgroups, ReadsANameAsDawnSpellsIt) {
  load(file_of(
      {section("Adreno (TM) 640", {entry(2, {0U})}), section("llvmpipe (256 bits)", {entry(3, {0U})})}));
  EXPECT_EQ(listed(device("adreno-tm-640")), 2);
  EXPECT_EQ(listed(device("llvmpipe-256-bits-")), 3);
  EXPECT_EQ(listed(device("adreno-tm-64")), 0);
}

TEST_F(Workgroups, ANamelessEntryIsNotThatOfEveryDeviceThatHidesItsVendor) {
  load(file_of({section("", {entry(2, {0U})})}));
  EXPECT_EQ(listed(device("A")), 0);
  EXPECT_EQ(listed(device(nullptr)), 2);
}

TEST_F(Workgroups, TheFirstDeviceAndTheFirstEntryWin) {
  load(file_of({section("A", {entry(2, {5U, 0U}), entry(3, {0U, 1U})}), section("A", {entry(4, {0U, 2U})})}));
  EXPECT_EQ(listed(device("A"), node(0)), 2);
  EXPECT_EQ(listed(device("A"), node(1)), 3);
  EXPECT_EQ(listed(device("A"), node(2)), 0);
}

TEST_F(Workgroups, AKeyComesBeforeANodeAndIsFoundByItAlone) {
  const Ref keyed = table({table({3U, 1U, 1U}), list({0U, 1U}), text("gemm"), table({8U, 2U, 1U})});
  load(file_of({section("A", {entry(2, {0U}), keyed, table({table({4U, 1U, 1U}), Ref(), text("map")})})}));
  EXPECT_EQ(listed(device("A"), node(0, "gemm")), 3);
  EXPECT_EQ(listed(device("A"), node(9, "map")), 4);
  EXPECT_EQ(listed(device("A"), node(0, "other")), 2);
  EXPECT_EQ(listed(device("A"), node(1, "other")), 0);
  EXPECT_EQ(listed(device("A"), node(1)), 0);
  const auto [rows, vectors, shared] = choose(device("A"), node(9, "gemm")).tile;
  EXPECT_EQ((Size{rows, vectors, shared}), (Size{8, 2, 1}));
}

TEST_F(Workgroups, SettingKeepsOtherDevicesAndNodesThroughASave) {
  load(file_of({family("A", "v", "a", 2), section("B", {entry(3, {0U, 1U, 2U})})}));
  set(device("B"), node(1), 4);
  set(device("B"), node(2), 0);
  set(device("C", "v", "a"), node(0, "gemm"), 9);
  set(device("C", "v", "a"), node(7, "gemm"), 5, {4, 2, 0});
  set(device("D"), node(0), 0);
  const Bytes saved = save();
  load(file_of({}));
  load(saved);
  EXPECT_EQ(save(), saved);
  EXPECT_EQ(listed(device("A", "v", "a"), node(0, "gemm")), 2);
  EXPECT_EQ(listed(device("B"), node(0)), 3);
  EXPECT_EQ(listed(device("B"), node(1)), 4);
  EXPECT_EQ(listed(device("B"), node(2)), 0);
  EXPECT_EQ(listed(device("C", "v", "a"), node(0, "gemm")), 5);
  EXPECT_EQ(choose(device("C"), node(0, "gemm")).tile.rows, 4);
}

TEST_F(Workgroups, WhatIsSetForADeviceIsWhatItAndNoOtherNamedOneGets) {
  std::vector devices{device("A", "v", "a"), device("B", "v", "a"), device(nullptr, "v", "a"),
                      device("C"),           device("", "v"),       device(nullptr),
                      device("D", "v", "a"), device("E", "v", "a")};
  // Two cards on one driver.
  devices[6].description = devices[7].description = "driver 1";
  Random random;
  for (int round = 0; round < 50; ++round) {
    load(file_of({}));
    for (fl_gpu_device& one : devices) std::swap(one, devices[random.bits() % devices.size()]);
    for (uint32_t i = 0; i < devices.size(); ++i) set(devices[i], node(0), i + 1);
    load(save());
    for (uint32_t i = 0; i < devices.size(); ++i) ASSERT_EQ(listed(devices[i]), i + 1);
  }
}

TEST_F(Workgroups, SavesTfLitesFieldsInItsSlots) {
  const fl_gpu_device on = device("A");
  const fl_shader shader = node(6);
  const fl_workgroup workgroup{{2, 3, 4}, {}, FL_FROM_FILE};
  ASSERT_EQ(fl_workgroups_set(sizes_, &on, &shader, &workgroup), FL_OK);
  const Bytes bytes = save();
  const auto half = [&](uint32_t at) -> uint32_t { return bytes.at(at) | bytes.at(at + 1) << 8; };
  const auto word = [&](uint32_t at) { return half(at) | half(at + 2) << 16; };
  const auto follow = [&](uint32_t at) { return at + word(at); };
  const auto field = [&](uint32_t at, uint32_t slot) { return at + half(at - word(at) + 4 + 2 * slot); };
  const auto child = [&](uint32_t at, uint32_t slot) { return follow(field(at, slot)); };

  EXPECT_EQ(std::string(&bytes[4], &bytes[8]), "AFFL");
  const uint32_t first = follow(child(child(follow(0), 0), 0) + 4);
  EXPECT_STREQ(reinterpret_cast<const char*>(&bytes.at(child(first, 0) + 4)), "A");
  const uint32_t listed = follow(child(first, 1) + 4);
  const uint32_t size = child(listed, 0);
  EXPECT_EQ((Size{word(field(size, 0)), word(field(size, 1)), word(field(size, 2))}), (Size{2, 3, 4}));
  EXPECT_EQ(word(child(listed, 1)), 1);
  EXPECT_EQ(word(child(listed, 1) + 4), 6);
}

TEST_F(Workgroups, ReadsTfLitesFieldsAtAnyAddressAndSkipsUnknownOnes) {
  Bytes bytes =
      file_of({section("A", {table({table({2U, 3U, 4U, 99U}), list({6U}), Ref(), Ref(), text("?")})})});
  bytes.insert(bytes.begin(), 0);
  ASSERT_EQ(fl_workgroups_load(sizes_, bytes.data() + 1, bytes.size() - 1), FL_OK);
  EXPECT_EQ(size_of(choose(device("A"), node(6)).size), (Size{2, 3, 4}));
}

TEST_F(Workgroups, RefusesEveryCutOfAFile) {
  std::vector<Bytes> files{save(), file_of({section("A", {entry(2, {0U, 1U})})})};
  set(device("A", "v", "a"), node(0, "gemm"), 2, {4, 2, 1});
  set(device("B"), node(1), 3);
  files.push_back(save());
  for (Bytes bytes : files) {
    while (!bytes.empty()) {
      bytes.pop_back();
      refuses(bytes, "cut short");
    }
  }
}

TEST_F(Workgroups, RefusesWhatIsMissingOrZeroAndSaysWhere) {
  set(device("A"), node(0), 2);
  const auto with = [](const Ref& bad) {
    return file_of({section("A", {}), section("B", {entry(1, {0U}), bad})});
  };
  refuses(flat::file(table({table({list({})})}), "TFL3"), "AFFL");
  refuses(flat::file(table({})), "no CustomWorkgroups");
  refuses(flat::file(table({table({})})), "no list of hardcoded_workgroups");
  refuses(file_of({table({Ref(), list({})})}), "device 0: it has no gpu_info");
  refuses(file_of({table({text("A")})}), "no list of workgroups");
  refuses(with(table({Ref(), list({0U})})), "device 1: workgroup 1: it has no size");
  refuses(with(table({table({1U, 1U, 1U})})), "neither node_indices nor a key");
  refuses(with(entry(0, {0U})), "0x1x1 has a zero");
  refuses(with(table({table({1U, 0U, 1U}), list({0U})})), "1x0x1 has a zero");
  refuses(with(table({table({8U, 8U}), list({0U})})), "8x8x0 has a zero");
  refuses(with(table({table({1U, 1U, 1U}), list({0U}), Ref(), table({17U, 1U})})), "not 17 and 1");
  refuses(flat::file(table({table({list({})}), 2U})), "format 2", FL_UNSUPPORTED);
  refuses(Bytes(FL_MAX_WORKGROUPS_BYTES + 1), "past the limit");
}

TEST_F(Workgroups, ReadsSharedTablesUnlessTheyUnfoldPastTheLimit) {
  const Ref entries = list({entry(2, {0U})});
  load(file_of({table({text("A"), entries}), table({text("B"), entries})}));
  set(device("A"), node(0), 3);
  EXPECT_EQ(listed(device("B")), 2);

  const auto many = [](const flat::Slot& item) { return std::vector(2000, item); };
  refuses(file_of({section("A", many(entry(2, many(0U))))}), "unfold");
  refuses(file_of(many(table({text(std::string(8000, 'A')), list({})}))), "unfold");
}

TEST_F(Workgroups, RefusesBadArguments) {
  fl_gpu_device on = device("A");
  const fl_shader shader = node(0);
  fl_workgroup workgroup{{1, 0, 1}, {}, FL_FROM_FILE};
  EXPECT_EQ(fl_workgroups_set(sizes_, &on, &shader, &workgroup), FL_INVALID_ARGUMENT);
  workgroup = {{1, 1, 1}, {4, 2, 2}, FL_FROM_FILE};
  EXPECT_EQ(fl_workgroups_set(sizes_, &on, &shader, &workgroup), FL_INVALID_ARGUMENT);
  EXPECT_NE(std::strstr(fl_workgroups_error(sizes_), "`shared`"), nullptr);
  EXPECT_EQ(listed(on), 0);
  EXPECT_EQ(fl_workgroups_set(sizes_, nullptr, &shader, nullptr), FL_INVALID_ARGUMENT);
  EXPECT_EQ(fl_workgroups_load(sizes_, nullptr, 8), FL_INVALID_ARGUMENT);
  EXPECT_EQ(fl_workgroups_load(nullptr, "", 0), FL_INVALID_ARGUMENT);
  EXPECT_EQ(fl_workgroups_save(sizes_, nullptr, nullptr), FL_INVALID_ARGUMENT);
  EXPECT_EQ(fl_workgroups_choose(nullptr, &on, &shader, &workgroup), FL_OK);
  EXPECT_EQ(fl_workgroups_choose(sizes_, &on, &shader, nullptr), FL_INVALID_ARGUMENT);
  on.max_invocations = 0;
  EXPECT_EQ(fl_workgroups_choose(sizes_, &on, &shader, &workgroup), FL_INVALID_ARGUMENT);
}

}  // namespace
}  // namespace fltest
