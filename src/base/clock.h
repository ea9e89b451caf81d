/* The host's clock, for deadlines and wall times. It needs libc alone, as the injected library
 * does. */
#pragma once

#include <time.h>

/* Monotonic, from an arbitrary start. */
static inline double clock_now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
