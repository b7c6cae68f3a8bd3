/* kiln-gen: runs the Lua generator, and lends it libyaml and the few file calls that Lua lacks. */
#include <dirent.h>
#include <errno.h>
#include <lauxlib.h>
#include <libgen.h>
#include <limits.h>
#include <lualib.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <yaml.h>

#include "type_table.h"

static char root[PATH_MAX];

static void set_text(lua_State *lua, const char *key, const void *text) {
  lua_pushstring(lua, text);
  lua_setfield(lua, -2, key);
}

static void set_number(lua_State *lua, const char *key, size_t number) {
  lua_pushinteger(lua, (lua_Integer)number);
  lua_setfield(lua, -2, key);
}

static void push_marked(lua_State *lua, const char *kind, yaml_mark_t mark) {
  lua_createtable(lua, 0, 6);
  set_text(lua, "kind", kind);
  set_number(lua, "line", mark.line + 1);
  set_number(lua, "column", mark.column + 1);
}

static void push_error(lua_State *lua, const yaml_parser_t *parser) {
  push_marked(lua, "error", parser->problem_mark);
  set_text(lua, "value", parser->problem ? parser->problem : "out of memory");
  /* The reader, which decodes the bytes, knows only an offset. */
  if (parser->error == YAML_READER_ERROR)
    set_number(lua, "offset", parser->problem_offset);
  if (parser->context) {
    set_text(lua, "context", parser->context);
    set_number(lua, "context_line", parser->context_mark.line + 1);
  }
}

static void push_event(lua_State *lua, const yaml_event_t *event) {
  const yaml_mark_t mark = event->start_mark;
  switch (event->type) {
  case YAML_SCALAR_EVENT:
    push_marked(lua, "scalar", mark);
    set_text(lua, "anchor", event->data.scalar.anchor);
    lua_pushlstring(lua, (const char *)event->data.scalar.value, event->data.scalar.length);
    lua_setfield(lua, -2, "value");
    break;
  case YAML_ALIAS_EVENT:
    push_marked(lua, "alias", mark);
    set_text(lua, "value", event->data.alias.anchor);
    break;
  case YAML_SEQUENCE_START_EVENT:
    push_marked(lua, "list", mark);
    set_text(lua, "anchor", event->data.sequence_start.anchor);
    break;
  case YAML_MAPPING_START_EVENT:
    push_marked(lua, "map", mark);
    set_text(lua, "anchor", event->data.mapping_start.anchor);
    break;
  case YAML_SEQUENCE_END_EVENT:
  case YAML_MAPPING_END_EVENT:
    push_marked(lua, "end", mark);
    break;
  case YAML_STREAM_END_EVENT:
  case YAML_NO_EVENT:
    lua_pushnil(lua);
    break;
  default:
    push_marked(lua, "frame", mark);
  }
}

static int next_event(lua_State *lua) {
  yaml_parser_t *parser = lua_touserdata(lua, lua_upvalueindex(1));
  yaml_event_t event;
  if (yaml_parser_parse(parser, &event)) {
    push_event(lua, &event);
    yaml_event_delete(&event);
  } else {
    push_error(lua, parser);
  }
  return 1;
}

static int delete_parser(lua_State *lua) {
  yaml_parser_delete(lua_touserdata(lua, 1));
  return 0;
}

/* One event at a time, so that Lua can stop at a limit without reading the rest. */
static int yaml_events(lua_State *lua) {
  size_t length = 0;
  const char *text = luaL_checklstring(lua, 1, &length);
  yaml_parser_t *parser = lua_newuserdatauv(lua, sizeof *parser, 0);
  if (!yaml_parser_initialize(parser))
    return luaL_error(lua, "out of memory");
  yaml_parser_set_input_string(parser, (const unsigned char *)text, length);
  lua_newtable(lua);
  lua_pushcfunction(lua, delete_parser);
  lua_setfield(lua, -2, "__gc");
  lua_setmetatable(lua, -2);
  lua_pushvalue(lua, 1); /* keeps the text alive */
  lua_pushcclosure(lua, next_event, 2);
  return 1;
}

static int list_folder(lua_State *lua) {
  const char *path = luaL_checkstring(lua, 1);
  DIR *folder = opendir(path);
  if (!folder)
    return luaL_fileresult(lua, 0, path);
  lua_newtable(lua);
  for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder)) {
    lua_pushstring(lua, entry->d_name);
    lua_rawseti(lua, -2, luaL_len(lua, -2) + 1);
  }
  closedir(folder);
  return 1;
}

static int is_folder(lua_State *lua) {
  struct stat status;
  lua_pushboolean(lua, stat(luaL_checkstring(lua, 1), &status) == 0 && S_ISDIR(status.st_mode));
  return 1;
}

static int make_folder(lua_State *lua) {
  const char *path = luaL_checkstring(lua, 1);
  return luaL_fileresult(lua, mkdir(path, 0777) == 0 || errno == EEXIST, path);
}

static int open_host(lua_State *lua) {
  const luaL_Reg functions[] = {{"yaml_events", yaml_events},
                                {"list_folder", list_folder},
                                {"is_folder", is_folder},
                                {"make_folder", make_folder},
                                {NULL, NULL}};
  luaL_newlib(lua, functions);
  set_text(lua, "root", root);
  push_type_table(lua);
  lua_setfield(lua, -2, "types");
  return 1;
}

/* KILN_ROOT is the way there from this program's folder, so that an install can be moved. */
static bool find_root(void) {
  char program[PATH_MAX], path[PATH_MAX + sizeof KILN_ROOT];
  if (!realpath("/proc/self/exe", program))
    return false;
  snprintf(path, sizeof path, "%s/%s", dirname(program), KILN_ROOT);
  return realpath(path, root) != NULL;
}

int main(int argc, char **argv) {
  if (!find_root()) {
    perror("kiln-gen: cannot find its files at " KILN_ROOT ", from its own folder");
    return 1;
  }
  lua_State *lua = luaL_newstate();
  if (!lua || !lua_checkstack(lua, argc + 8))
    return 1;
  luaL_openlibs(lua);
  luaL_requiref(lua, "kiln.host", open_host, 0);
  lua_getglobal(lua, "package");
  lua_pushfstring(lua, "%s/generator/?.lua", root);
  lua_setfield(lua, -2, "path");
  int failed = luaL_loadfile(lua, lua_pushfstring(lua, "%s/generator/main.lua", root));
  if (!failed) {
    for (int i = 1; i < argc; i++)
      lua_pushstring(lua, argv[i]);
    failed = lua_pcall(lua, argc - 1, 1, 0);
  }
  if (failed)
    fprintf(stderr, "kiln-gen: %s\n", lua_tostring(lua, -1));
  const int status = failed ? 1 : (int)lua_tointeger(lua, -1);
  lua_close(lua);
  return status;
}
