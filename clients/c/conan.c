#ifndef _POSIX_C_SOURCE
#define _POSIX_C_SOURCE 200809L
#endif

#include "conan.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

static pthread_once_t opened = PTHREAD_ONCE_INIT;
static int monitor = -1;
static struct stat monitor_identity;

/* Takes only a numeric address, since looking up a name could block. */
static bool parse_address(const char *text, struct sockaddr_in *address) {
    char host[INET_ADDRSTRLEN], digits[6], excess;
    if (text == NULL || sscanf(text, "%15[0-9.]:%5[0-9]%c", host, digits, &excess) != 2) return false;
    long port = strtol(digits, NULL, 10);
    memset(address, 0, sizeof *address);
    address->sin_family = AF_INET;
    address->sin_port = htons((uint16_t)port);
    return port <= UINT16_MAX && inet_pton(AF_INET, host, &address->sin_addr) == 1;
}

static void open_monitor(void) {
    struct sockaddr_in address;
    if (!parse_address(getenv("CONAN_MONITOR"), &address)) return;
    int descriptor = socket(AF_INET, SOCK_DGRAM, 0);
    if (descriptor < 0) return;
    if (fcntl(descriptor, F_SETFL, O_NONBLOCK) == 0 && fcntl(descriptor, F_SETFD, FD_CLOEXEC) == 0 &&
        connect(descriptor, (struct sockaddr *)&address, sizeof address) == 0 &&
        fstat(descriptor, &monitor_identity) == 0) {
        monitor = descriptor;
    } else {
        close(descriptor);
    }
}

/* A daemon may close every descriptor, and ours could then be one of its own connections. */
static bool is_still_ours(void) {
    struct stat now;
    return fstat(monitor, &now) == 0 && now.st_dev == monitor_identity.st_dev &&
           now.st_ino == monitor_identity.st_ino;
}

void conan_point(const char *name) {
    int saved_errno = errno;
    pthread_once(&opened, open_monitor);
    if (monitor >= 0 && name != NULL && strchr(name, '\n') == NULL && is_still_ours()) {
        (void)send(monitor, name, strlen(name), 0);
    }
    errno = saved_errno;
}
