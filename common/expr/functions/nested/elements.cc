#include "common/expr/functions/nested/elements.h"

#include <algorithm>
#include <array>

#include "common/expr/coercion.h"
#include "common/expr/functions/families.h"

namespace weir::expr {
namespace {

constexpr size_t kMostElements = kMaxResultBytes / sizeof(int64_t);

std::vector<ColumnPtr> EvaluateAll(Operands& operands) {
  std::vector<ColumnPtr> arguments(operands.count());
  for (size_t i = 0; i < arguments.size(); ++i) arguments[i] = operands.Evaluate(i);
  return arguments;
}

class PickKernel : public Kernel {
 public:
  PickKernel(Sources sources, Picker pick, bool can_fail)
      : sources_(sources), pick_(pick), can_fail_(can_fail) {}

  ColumnPtr Run(const Type& result, Operands& operands) final {
    const std::vector<ColumnPtr> arguments = EvaluateAll(operands);
    Elements elements(arguments, sources_);
    picks_.clear();
    null_rows_.clear();
    lists_.assign(elements.rows(), {});
    for (RowIndex row = 0; row < elements.rows(); ++row) {
      const ArgumentRow in(arguments, row);
      if (elements.GivesNull(in)) {
        null_rows_.push_back(row);
        continue;
      }
      const auto begin = static_cast<RowIndex>(picks_.size());
      const Fault fault = pick_(in, elements, picks_);
      const auto size = static_cast<RowIndex>(picks_.size() - begin);
      if (fault != Fault::kNone) operands.Fail(fault, arguments, row);
      if (size > kMostElements) operands.Fail(Fault::kTooLong, arguments, row);
      if (size > 0) lists_[row] = {begin, size};
    }
    return Assemble(result, elements);
  }

  bool CanFail() const final { return can_fail_; }

 protected:
  virtual ColumnPtr Assemble(const Type& result, const Elements& elements) = 0;

  Picks picks_;
  std::vector<ListRef> lists_;  // Each row's part of the picks.
  std::vector<RowIndex> null_rows_;

 private:
  Sources sources_;
  Picker pick_;
  bool can_fail_;
};

class PickManyKernel final : public PickKernel {
 public:
  using PickKernel::PickKernel;

 private:
  ColumnPtr Assemble(const Type& result, const Elements& elements) override {
    std::vector<ColumnPtr> fields(result.fields().size());
    for (size_t i = 0; i < fields.size(); ++i) fields[i] = Take(*elements.Field(i), picks_);
    if (result.id() == TypeId::kMap) DropRepeatedKeys(lists_, fields);
    const auto column = Column::MakeList(result, lists_, std::move(fields));
    for (const RowIndex row : null_rows_) column->SetNull(row);
    return column;
  }
};

class PickOneKernel final : public PickKernel {
 public:
  PickOneKernel(Sources sources, Picker pick, size_t field, bool can_fail)
      : PickKernel(sources, pick, can_fail), field_(field) {}

 private:
  ColumnPtr Assemble(const Type& result, const Elements& elements) override {
    ColumnPtr picked = Take(*elements.Field(field_), picks_);
    if (picks_.size() == lists_.size()) return picked;
    Picks rows;
    for (const ListRef list : lists_) rows.push_back(list.size > 0 ? list.begin : picks_.size());
    return Take(*Concatenate(std::array{picked, Column::MakeNulls(result, 1)}), rows);
  }

  size_t field_;
};

class MeasureKernel final : public Kernel {
 public:
  using Logic = std::optional<int64_t> (*)(const ArgumentRow&, Elements&);

  MeasureKernel(Sources sources, Logic measure) : sources_(sources), measure_(measure) {}

  ColumnPtr Run(const Type& result, Operands& operands) override {
    const std::vector<ColumnPtr> arguments = EvaluateAll(operands);
    Elements elements(arguments, sources_);
    const auto column = Column::Make(result, elements.rows());
    for (size_t row = 0; row < elements.rows(); ++row) {
      const ArgumentRow in(arguments, row);
      const auto number = elements.GivesNull(in) ? std::nullopt : measure_(in, elements);
      if (!number) {
        column->SetNull(row);
      } else if (column->layout() == Layout::kBool) {
        column->MutableValues<bool>()[row] = *number > 0;
      } else {
        column->MutableValues<int64_t>()[row] = *number;
      }
    }
    return column;
  }

 private:
  Sources sources_;
  Logic measure_;
};

void CheckSize(const Type& type, int depth, int& fields) {
  constexpr int kMostFields = 10'000;
  constexpr int kMostLevels = 32;
  if (depth > kMostLevels || fields > kMostFields) {
    throw Invalid("a ROW or collection holds at most {} fields in {} levels", kMostFields,
                  kMostLevels);
  }
  for (const Field& field : type.fields()) CheckSize(field.type, depth + 1, ++fields);
}

}  // namespace

Elements::Elements(std::span<const ColumnPtr> arguments, Sources sources)
    : arguments_(arguments), collections_(std::min(sources.collections, arguments.size())) {
  for (const ColumnPtr& argument : arguments) rows_ = std::max(rows_, argument->size());
  std::vector<ColumnPtr> parts;
  RowIndex count = 0;
  for (size_t i = 0; i < collections_ + std::min(sources.values, arguments.size()); ++i) {
    parts.push_back(i < collections_ ? arguments[i]->fields()[0] : arguments[i]);
    firsts_.push_back(count);
    count += parts.back()->size();
  }
  column_ = Concatenate(parts);
}

bool Elements::GivesNull(const ArgumentRow& in) const {
  for (size_t i = 0; i < in.count(); ++i) {
    if ((i < collections_ || i >= firsts_.size()) && in.IsNull(i)) return true;
  }
  return false;
}

ListRef Elements::Of(const ArgumentRow& in, size_t argument) const {
  const ListRef list = argument < collections_
                           ? in.List(argument)
                           : ListRef{static_cast<RowIndex>(in.index(argument)), 1};
  return {firsts_[argument] + list.begin, list.size};
}

bool Elements::AreEqual(RowIndex left, RowIndex right) {
  if (IsNull(left) || IsNull(right)) return IsNull(left) == IsNull(right);
  const auto equal = [&](auto values) { return values[left] == values[right]; };
  if (column_->layout() == Layout::kInt64) return equal(column_->Values<int64_t>());
  if (column_->layout() == Layout::kString) return equal(column_->Values<StringRef>());
  return SortKeyOf(left) == SortKeyOf(right);
}

std::string_view Elements::SortKeyOf(RowIndex element) {
  if (!keys_) keys_.emplace().Encode({column_->size(), {column_}}, std::array<uint32_t, 1>{0});
  return (*keys_)[element];
}

ColumnPtr Elements::Field(size_t index) const {
  if (index == 0) return column_;
  std::vector<ColumnPtr> parts;
  for (const ColumnPtr& map : arguments_.first(collections_)) parts.push_back(map->fields()[index]);
  return Concatenate(parts);
}

KernelPtr PickMany(Sources sources, Picker pick) {
  return std::make_unique<PickManyKernel>(sources, pick, false);
}

KernelPtr PickOne(Sources sources, Picker pick, size_t field, bool can_fail) {
  return std::make_unique<PickOneKernel>(sources, pick, field, can_fail);
}

KernelPtr Measure(Sources sources, MeasureKernel::Logic measure) {
  return std::make_unique<MeasureKernel>(sources, measure);
}

Fault PickAll(const ArgumentRow& in, Elements& elements, Picks& picks) {
  for (size_t i = 0; i < in.count(); ++i) Append(elements.Of(in, i), picks);
  return Fault::kNone;
}

void Append(ListRef elements, Picks& picks) {
  for (RowIndex i = elements.begin; i < elements.end(); ++i) picks.push_back(i);
}

RowIndex PositionOf(const ArgumentRow& in, Elements& elements) {
  const ListRef list = elements.Of(in, 0);
  const RowIndex value = elements.Of(in, 1).begin;
  for (RowIndex i = 0; i < list.size; ++i) {
    if (elements.AreEqual(list.begin + i, value)) return i + 1;
  }
  return 0;
}

bool IsA(TypeId id, const ExprPtr& argument) { return argument->type.id() == id; }

const Type& ElementOf(const ExprPtr& collection) { return collection->type.fields()[0].type; }

bool AnyIsNullable(std::span<const ExprPtr> arguments) {
  return std::ranges::any_of(arguments, [](const ExprPtr& one) { return one->type.nullable(); });
}

std::optional<Type> UnifyElements(ExprPtr& collection, ExprPtr& value) {
  auto common = CommonType(ElementOf(collection), value->type);
  if (!common) return std::nullopt;
  std::vector<Field> fields(collection->type.fields().begin(), collection->type.fields().end());
  fields[0].type = common->WithNullable(fields[0].type.nullable());
  collection = Coerce(collection, WithFields(collection->type, std::move(fields)));
  value = Coerce(value, *common);
  return common;
}

std::optional<Type> UnifyCollections(TypeId id, Arguments& arguments) {
  const auto common = arguments.empty() ? std::nullopt : Unify(arguments);
  return common && common->id() == id ? common : std::nullopt;
}

Type WithinLimits(Type type) {
  int fields = 0;
  CheckSize(type, 0, fields);
  return type;
}

void AddRows(Registry& registry) {
  for (const auto add : {AddConstructors, AddArrays, AddArraySearches, AddMaps, AddEquality}) {
    add(registry);
  }
}

}  // namespace weir::expr
