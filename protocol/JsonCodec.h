// Reads and writes a struct as JSON from one list of its fields. This header is slow to compile, so
// only the files that define a format include it.
#pragma once

#include "protocol/Fn.h"

#include <nlohmann/json.hpp>

#include <limits>
#include <variant>

namespace tile::json {

using Value = nlohmann::json;

/// Says how a type is spelled: by its fields, its enumerators or its variant's alternatives.
template <typename T>
struct Schema;

#define TILE_JSON_FIELD(name) visit(#name, object.name);
#define TILE_JSON_STRUCT(Type, ...)                                                                \
  template <>                                                                                      \
  struct Schema<Type> {                                                                            \
    template <typename Object, typename Visitor>                                                   \
    static void fields(Object &object, Visitor visit) {                                            \
      NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(TILE_JSON_FIELD, __VA_ARGS__))                      \
    }                                                                                              \
  }
#define TILE_JSON_NAMES(Type, ...)                                                                 \
  template <>                                                                                      \
  struct Schema<Type> {                                                                            \
    static constexpr std::string_view names[] = {__VA_ARGS__};                                     \
  }

TILE_JSON_STRUCT(Scalar, type, bits);

/// From any bytes to UTF-8, one code point for each byte, and back.
std::string widen(std::string_view bytes);
std::string narrow(std::string_view text);

[[noreturn]] void refuse(std::string_view expected, const Value &found);

template <typename T, template <typename...> class Template>
constexpr bool isInstance = false;
template <template <typename...> class Template, typename... Arguments>
constexpr bool isInstance<Template<Arguments...>, Template> = true;

template <typename T>
Value write(const T &value) {
  if constexpr (std::is_arithmetic_v<T>) {
    return value;
  } else if constexpr (std::is_same_v<T, std::string>) {
    return widen(value);
  } else if constexpr (std::is_same_v<T, std::monostate>) {
    return nullptr;
  } else if constexpr (std::is_same_v<T, DType> || std::is_same_v<T, Fn>) {
    return nameOf(value);
  } else if constexpr (std::is_enum_v<T>) {
    return Schema<T>::names[static_cast<int>(value)];
  } else if constexpr (isInstance<T, std::optional>) {
    return value ? write(*value) : Value();
  } else if constexpr (isInstance<T, std::vector>) {
    Value array = Value::array();
    for (const auto &element : value)
      array.push_back(write(element));
    return array;
  } else {
    Value object = Value::object();
    if constexpr (isInstance<T, std::map>) {
      for (const auto &[key, element] : value)
        object[widen(key)] = write(element);
    } else if constexpr (isInstance<T, std::variant>) {
      object[Schema<T>::names[value.index()]] =
          std::visit([](const auto &held) { return write(held); }, value);
    } else {
      Schema<T>::fields(value, [&](const char *name, const auto &field) {
        if (Value written = write(field); !written.is_null())
          object[name] = std::move(written);
      });
    }
    return object;
  }
}

template <typename T>
void read(const Value &json, T &value);

template <typename T>
size_t indexOfName(const Value &json) {
  const auto &names = Schema<T>::names;
  auto found = std::find(std::begin(names), std::end(names), json.get_ref<const std::string &>());
  if (found == std::end(names))
    refuse("a known name", json);
  return found - std::begin(names);
}

template <size_t Index = 0, typename Variant>
void readAlternative(const Value &json, size_t index, Variant &value) {
  if (index == Index)
    read(json, value.template emplace<Index>());
  else if constexpr (Index + 1 < std::variant_size_v<Variant>)
    readAlternative<Index + 1>(json, index, value);
}

template <typename T>
T known(std::optional<T> parsed, const Value &json) {
  if (!parsed)
    refuse("a known name", json);
  return *parsed;
}

/// Throws a std::exception where `json` does not have the shape of `T`.
template <typename T>
void read(const Value &json, T &value) {
  if constexpr (std::is_arithmetic_v<T>) {
    if (std::is_integral_v<T> && json.is_number_float())
      refuse("an integer", json);
    json.get_to(value);
  } else if constexpr (std::is_same_v<T, std::string>) {
    value = narrow(json.get_ref<const std::string &>());
  } else if constexpr (std::is_same_v<T, DType>) {
    value = known(parseDType(json.get_ref<const std::string &>()), json);
  } else if constexpr (std::is_same_v<T, Fn>) {
    value = known(parseFn(json.get_ref<const std::string &>()), json);
  } else if constexpr (std::is_enum_v<T>) {
    value = static_cast<T>(indexOfName<T>(json));
  } else if constexpr (isInstance<T, std::optional>) {
    if (!json.is_null())
      read(json, value.emplace());
  } else if constexpr (isInstance<T, std::vector>) {
    for (const Value &element : json.get_ref<const Value::array_t &>())
      read(element, value.emplace_back());
  } else if constexpr (isInstance<T, std::map>) {
    for (const auto &[key, element] : json.get_ref<const Value::object_t &>())
      read(element, value[narrow(key)]);
  } else if constexpr (isInstance<T, std::variant>) {
    if (!json.is_object() || json.size() != 1)
      refuse("an object with one key", json);
    readAlternative(json.front(), indexOfName<T>(json.begin().key()), value);
  } else if constexpr (!std::is_same_v<T, std::monostate>) {
    if (!json.is_object())
      refuse("an object", json);
    Schema<T>::fields(value, [&](const char *name, auto &field) {
      if (auto found = json.find(name); found != json.end())
        read(*found, field);
    });
  }
}

std::string print(const Value &value);
/// Throws for malformed text, and for nesting so deep that `read` would run out of stack.
Value parseValue(std::string_view text);

template <typename T>
std::optional<T> parse(std::string_view text, std::string &error) {
  try {
    T value;
    read(parseValue(text), value);
    return value;
  } catch (const std::exception &exception) {
    error = exception.what();
    return std::nullopt;
  }
}

} // namespace tile::json
