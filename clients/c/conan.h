/* Reports state-change points to conan-proxy, from C or C++. */
#ifndef CONAN_H
#define CONAN_H

#ifdef __cplusplus
extern "C" {
#endif

/*
 * Reports that the program has reached the named point. Any thread may call it.
 * It never blocks, leaves errno as it was, and does nothing outside conan-proxy.
 */
void conan_point(const char *name);

#ifdef __cplusplus
}
#endif

#endif
