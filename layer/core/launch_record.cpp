#include "core/launch_record.h"

#include <bit>
#include <charconv>

#include "core/named_range.h"
#include "support/text.h"

namespace clsan {
namespace {

std::string Decimal(auto number) {
  std::array<char, 32> text{};
  return {text.begin(), std::to_chars(text.begin(), text.end(), number).ptr};
}

std::string DescribeScalar(const ArgumentValue& value, std::string_view type) {
  if (SizeOfType(type) != value.size || std::isdigit(type.back()) || type == "half") return Hex(value.bits);
  if (type == "float") return Decimal(std::bit_cast<float>(static_cast<uint32_t>(value.bits)));
  if (type == "double") return Decimal(std::bit_cast<double>(value.bits));
  const uint32_t unused_bits = 64 - 8 * value.size;
  return type.starts_with('u') ? Cat(value.bits) : Cat(static_cast<int64_t>(value.bits << unused_bits) >> unused_bits);
}

std::string DescribeValue(const ArgumentValue& value, const Object* object, const Parameter* parameter) {
  using Form = ArgumentValue::Form;
  if (object)
    return Cat(Mention(*object), value.form == Form::kAddress && value.bits != 0 ? Cat(" + ", value.bits) : "");
  switch (value.form) {
    case Form::kUnset:
      return "not set";
    case Form::kAddress:
      return Cat("the address ", Hex(value.bits));
    case Form::kSizeOnly:
      return parameter && parameter->is_local ? Cat(Counted(value.bits, "byte"), " of local memory")
                                              : Cat("null, with size ", value.bits);
    case Form::kWide:
      return Counted(value.bits, "byte");
    default:
      return DescribeScalar(value, parameter ? parameter->value_type : "");
  }
}

}  // namespace

Range::Range(cl_uint dimensions, const size_t* offset, const size_t* global, const size_t* local)
    : dimensions(dimensions <= 3 ? dimensions : 0) {
  if (offset) std::copy_n(offset, this->dimensions, this->offset.begin());
  if (global) std::copy_n(global, this->dimensions, this->global.begin());
  if (local) std::copy_n(local, this->dimensions, this->local.begin());
}

std::string Range::DescribeSizes(const std::array<size_t, 3>& sizes) const {
  std::vector<std::string> parts;
  for (cl_uint i = 0; i < dimensions; ++i) parts.push_back(Cat(sizes[i]));
  return Join(parts, " x ");
}

std::string Range::Describe() const {
  constexpr std::array<size_t, 3> kNone{};
  return Cat("global size ", DescribeSizes(global), local == kNone ? "" : Cat(", local size ", DescribeSizes(local)),
             offset == kNone ? "" : Cat(", offset ", DescribeSizes(offset)));
}

uint64_t LaunchShape::LocalBytes() const {
  uint64_t bytes = 0;
  for (const ArgumentValue& value : values) {
    // That size is likelier to be a null buffer's.
    if (value.form == ArgumentValue::Form::kSizeOnly && value.bits != sizeof(cl_mem))
      bytes = SaturatedSum(bytes, value.bits);
  }
  return bytes;
}

LaunchRecord::LaunchRecord(const Kernel& launched, StackId site, const Range& range, uint64_t digest)
    : kernel(launched.info), surveyor(launched.surveyor), context(launched.context), site(site) {
  shapes.emplace_back(launched, range, digest);
  objects.reserve(launched.arguments.size());
  for (const Argument& argument : launched.arguments) objects.push_back(argument.object);
}

std::vector<std::string> LaunchRecord::DescribeArguments() const {
  std::vector<std::string> lines;
  for (uint32_t i = 0; i < objects.size(); ++i) {
    lines.push_back(Cat(kernel->MentionArgument(i), ": ",
                        DescribeValue(shapes.back().values[i], objects[i].get(), kernel->FindParameter(i))));
  }
  return lines;
}

NamedLaunch LaunchRecord::Named(const LaunchShape& shape) const {
  constexpr size_t kMostScalars = 64;
  NamedLaunch named{kernel->name, number, kernel_number};
  for (uint32_t i = 0; i < objects.size() && named.scalars.size() < kMostScalars; ++i) {
    const Parameter* parameter = kernel->FindParameter(i);
    if (objects[i] || shape.values[i].form != ArgumentValue::Form::kScalar || (parameter && parameter->is_pointer))
      continue;
    named.scalars.push_back(Cat(parameter ? parameter->name : kernel->MentionArgument(i), " = ",
                                DescribeValue(shape.values[i], nullptr, parameter)));
  }
  return named;
}

}  // namespace clsan
