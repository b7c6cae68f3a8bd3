cmake_minimum_required(VERSION 3.25)
project(cumsum LANGUAGES C)

find_package(kiln 0.1 REQUIRED)
kiln_add_pack(cumsum SPECS specs ALGORITHMS instances)
