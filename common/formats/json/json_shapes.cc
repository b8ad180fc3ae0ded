#include "common/formats/json/json_shapes.h"

#include <algorithm>

namespace weir::json {
namespace {

constexpr size_t kMostUnreadMembers = 1024;
constexpr size_t kLongestUnreadKey = 64;

Member::Kind KindFor(const Type& type) {
  if (type.IsInteger()) return Member::Kind::kInteger;
  if (type.IsText()) return Member::Kind::kText;
  if (type.IsTimestamp()) return Member::Kind::kTimestamp;
  return type.id() == TypeId::kRow ? Member::Kind::kRow : Member::Kind::kOther;
}

}  // namespace

void Guess::Learn(std::string_view text, Member* member) {
  *this = {};
  member_ = member;
  if (text.size() > text_.size()) return;
  size_ = text.size();
  std::copy(text.begin(), text.end(), text_.begin());
  std::memset(masks_.data(), 0xff, std::min(size_, sizeof masks_));
}

Member& Shapes::Find(Shape& shape, std::string_view key) {
  if (const auto found = shape.members.find(key); found != shape.members.end()) {
    return *found->second;
  }
  if (unread_members_ == kMostUnreadMembers || key.size() > kLongestUnreadKey) return anonymous_;
  ++unread_members_;
  return AddMember(shape, key);
}

Shape& Shapes::AddShape(std::span<Slot> slots) {
  Shape& shape = shapes_.emplace_back();
  for (Slot& slot : slots) {
    Member& member = AddMember(shape, slot.name());
    member.slot = &slot;
    member.kind = KindFor(slot.type());
    if (member.kind == Member::Kind::kInteger) member.max = RangeOf(slot.type().id()).max;
    if (member.kind == Member::Kind::kRow) member.shape = &AddShape(slot.fields());
  }
  return shape;
}

Member& Shapes::AddMember(Shape& shape, std::string_view key) {
  Member& member = members_.emplace_back();
  member.key = key;
  shape.members.emplace(member.key, &member);
  return member;
}

}  // namespace weir::json
