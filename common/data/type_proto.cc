#include "common/data/type_proto.h"

#include "common/base/error.h"

namespace weir {
namespace {

static_assert(static_cast<int>(TypeId::kMultiset) == proto::Type::MULTISET);

Type FieldType(const proto::Type& type, int index) {
  if (index >= type.fields_size())
    throw Invalid("a collection type lacks the type of its elements");
  return FromProto(type.fields(index).type());
}

Type NullableFromProto(const proto::Type& type) {
  if (!proto::Type::Id_IsValid(type.id())) {
    throw Invalid("unknown type {}", static_cast<int>(type.id()));
  }
  switch (const auto id = static_cast<TypeId>(type.id())) {
    case TypeId::kDecimal:
      return Type::Decimal(type.precision(), type.scale());
    case TypeId::kChar:
      return Type::Char(type.precision());
    case TypeId::kVarchar:
      return Type::Varchar(type.precision());
    case TypeId::kVarbinary:
      return Type::Varbinary(type.precision());
    case TypeId::kBinary:
      return Type::Binary(type.precision());
    case TypeId::kTime:
      return Type::Time(type.precision());
    case TypeId::kArray:
      return Type::Array(FieldType(type, 0));
    case TypeId::kMultiset:
      return Type::Multiset(FieldType(type, 0));
    case TypeId::kMap:
      return Type::Map(FieldType(type, 0), FieldType(type, 1));
    case TypeId::kTimestamp:
      return Type::Timestamp(type.precision());
    case TypeId::kTimestampLtz:
      return Type::TimestampLtz(type.precision());
    case TypeId::kRow:
      return Type::Row(FromProto(type.fields()));
    default:
      return Type(id);
  }
}

ProtoFields FieldsToProto(std::span<const Field> fields) {
  ProtoFields messages;
  for (const Field& field : fields) {
    proto::Field& message = *messages.Add();
    message.set_name(field.name);
    *message.mutable_type() = ToProto(field.type);
  }
  return messages;
}

}  // namespace

proto::Type ToProto(const Type& type) {
  proto::Type message;
  message.set_id(static_cast<proto::Type::Id>(type.id()));
  message.set_not_null(!type.nullable());
  message.set_precision(type.precision());
  message.set_scale(type.scale());
  *message.mutable_fields() = FieldsToProto(type.fields());
  return message;
}

ProtoFields ToProto(const Schema& schema) { return FieldsToProto(schema); }

Type FromProto(const proto::Type& type) {
  return NullableFromProto(type).WithNullable(!type.not_null());
}

Schema FromProto(const ProtoFields& fields) {
  Schema schema;
  schema.reserve(fields.size());
  for (const proto::Field& field : fields)
    schema.push_back({field.name(), FromProto(field.type())});
  return schema;
}

}  // namespace weir
