// Prints its clocks in milliseconds for each line of input, the monotonic one last. Other threads read them without rest.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <time.h>

#define BUSY_THREADS 3

static long milliseconds(clockid_t clock) {
  struct timespec now;
  if (clock_gettime(clock, &now) != 0 || now.tv_nsec < 0 || now.tv_nsec >= 1000000000) abort();
  return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static long time_of_day(void) {
  struct timeval now;
  if (gettimeofday(&now, NULL) != 0 || now.tv_usec < 0 || now.tv_usec >= 1000000) abort();
  return now.tv_sec * 1000 + now.tv_usec / 1000;
}

static long whole_seconds(void) {
  time_t stored;
  time_t returned = time(&stored);
  if (returned != stored || time(NULL) <= 0) abort();
  return returned * 1000;
}

static void *read_without_rest(void *unused) {
  for (long last = 0;;) {
    milliseconds(CLOCK_REALTIME);
    time_of_day();
    whole_seconds();
    long now = milliseconds(CLOCK_MONOTONIC);
    if (now < last) abort();
    last = now;
  }
  return unused;
}

int main(void) {
  pthread_t thread;
  for (int i = 0; i < BUSY_THREADS; i++) pthread_create(&thread, NULL, read_without_rest, NULL);
  while (getchar() != EOF) {
    printf("%ld %ld %ld %ld %ld\n", milliseconds(CLOCK_REALTIME), milliseconds(CLOCK_REALTIME_COARSE), time_of_day(),
           whole_seconds(), milliseconds(CLOCK_MONOTONIC));
    fflush(stdout);
  }
}
