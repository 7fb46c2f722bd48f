// Drives the client in tests, from C++ to show that it links there too: report THREADS TIMES NAME...
#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <iostream>
#include <thread>
#include <vector>

#include <sys/socket.h>
#include <unistd.h>

#include "conan.h"

static void report(int times, const std::vector<const char *> &names) {
    errno = EDOM;
    conan_point(nullptr);
    for (int i = 0; i < times; i++) {
        for (const char *name : names) conan_point(name);
    }
    if (errno != EDOM) std::abort();
}

// Does as a daemon does: closes the client's descriptor, whose number a connection then takes.
static bool spares_reused_descriptor() {
    for (int descriptor = 3; descriptor < 64; descriptor++) close(descriptor);
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0) return false;
    conan_point("stray");
    char byte;
    return recv(ends[1], &byte, 1, MSG_DONTWAIT) < 0;
}

int main(int count, char **arguments) {
    const std::vector<const char *> names(arguments + 3, arguments + count);
    const auto began = std::chrono::steady_clock::now();
    std::vector<std::thread> threads(std::atoi(arguments[1]));
    for (auto &thread : threads) thread = std::thread(report, std::atoi(arguments[2]), names);
    for (auto &thread : threads) thread.join();
    std::cout << std::chrono::nanoseconds(std::chrono::steady_clock::now() - began).count() << " ns\n";
    return spares_reused_descriptor() ? EXIT_SUCCESS : EXIT_FAILURE;
}
