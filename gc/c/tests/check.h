/* What the test programs share. */

#define _GNU_SOURCE
#undef NDEBUG
#include <assert.h>
#include <errno.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define MEGABYTE ((size_t)1 << 20)

/* Keeps the compiler from reasoning about where a pointer came from, or dropping its allocation. */
static inline void *opaque(void *pointer) {
    __asm__ volatile("" : "+r"(pointer) : : "memory");
    return pointer;
}

/* Unlike getrusage, this does not count the process that started this one. */
static inline size_t peak_megabytes(void) {
    char line[200];
    size_t kilobytes = 0;
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status)) sscanf(line, "VmHWM: %zu", &kilobytes);
    fclose(status);
    assert(kilobytes > 0);
    return kilobytes / 1024;
}

static inline void assert_child_succeeds(pid_t child) {
    int status;
    assert(waitpid(child, &status, 0) == child && status == 0);
}
