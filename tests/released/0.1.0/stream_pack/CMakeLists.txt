cmake_minimum_required(VERSION 3.25)
project(mine LANGUAGES C)

find_package(kiln 0.1 REQUIRED)
kiln_add_pack(mine SPECS specs ALGORITHMS instances TARGETS gfx942 sm_90a)
