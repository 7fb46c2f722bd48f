WARNINGS = -Wall -Wextra -Wpedantic
CFLAGS ?= -O2

build/libconan.a: conan.c conan.h
	mkdir -p build
	$(CC) -std=c99 -fPIC $(WARNINGS) $(CFLAGS) -c conan.c -o build/conan.o
	$(AR) rcs $@ build/conan.o

build/report: report.cpp build/libconan.a
	$(CXX) -std=c++11 $(WARNINGS) $(CXXFLAGS) $^ -pthread -o $@
