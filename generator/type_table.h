/* The table of element types, for Lua. */
#ifndef KILN_GENERATOR_TYPE_TABLE_H
#define KILN_GENERATOR_TYPE_TABLE_H

#include <lua.h>

/* Pushes a list of kiln.Type, which kiln/host.lua describes. */
void push_type_table(lua_State *lua);

#endif
