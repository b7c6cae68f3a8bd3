#include "type_table.h"

#include "kiln/types.h"

#define NAMES(constant, value, name, c, b, e, m, x, s, n, d, aliases) [constant] = {#name, aliases},
static const struct {
  const char *name, *aliases;
} names[] = {KILN_TYPE_TABLE(NAMES)};

static const char *const classes[] = {[KILN_CLASS_FLOAT] = "float",
                                      [KILN_CLASS_SIGNED] = "signed",
                                      [KILN_CLASS_UNSIGNED] = "unsigned",
                                      [KILN_CLASS_BOOL] = "bool"};

static void set_text(lua_State *lua, const char *key, const char *text) {
  lua_pushstring(lua, text);
  lua_setfield(lua, -2, key);
}

static void set_integer(lua_State *lua, const char *key, int number) {
  lua_pushinteger(lua, number);
  lua_setfield(lua, -2, key);
}

static void push_row(lua_State *lua, kiln_type type) {
  lua_newtable(lua);
  set_text(lua, "name", names[type].name);
  set_text(lua, "aliases", names[type].aliases);
  set_text(lua, "class", classes[kiln_type_class_of(type)]);
  set_integer(lua, "bits", kiln_type_bits(type));
  set_integer(lua, "exponent_bits", kiln_type_exponent_bits(type));
  set_integer(lua, "mantissa_bits", kiln_type_mantissa_bits(type));
  lua_newtable(lua);
  for (kiln_type other = 1; other <= KILN_TYPE_COUNT; other++) {
    lua_pushboolean(lua, kiln_type_holds(type, other));
    lua_setfield(lua, -2, names[other].name);
  }
  lua_setfield(lua, -2, "holds");
}

void push_type_table(lua_State *lua) {
  lua_newtable(lua);
  for (kiln_type type = 1; type <= KILN_TYPE_COUNT; type++) {
    push_row(lua, type);
    lua_rawseti(lua, -2, type);
  }
}
