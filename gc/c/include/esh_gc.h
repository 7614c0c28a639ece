/* A garbage collector for C. Link with -lesh_gc, which also replaces malloc.
 *
 * An object lives while an aligned word that points into it, or just past it, is in any thread's registers,
 * stack or thread-locals, in a static, in a malloc block, or in a living object that may hold pointers.
 * Objects never move and are never passed to free. There is nothing to initialize, and any thread may call
 * any function, though not from a signal handler.
 */

#ifndef ESH_GC_H
#define ESH_GC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Each of these gives zeroed memory that is aligned for any basic type, or NULL with errno set to ENOMEM. */

/* An object that may hold pointers. */
void *esh_gc_alloc(size_t size);
/* An object that holds no pointers, and so is never scanned. */
void *esh_gc_alloc_data(size_t size);
/* An object that may hold pointers, at a multiple of a power of two. Any other alignment gives EINVAL. */
void *esh_gc_alloc_aligned(size_t alignment, size_t size);

/* The start of the living object that holds an address, or NULL. */
void *esh_gc_base(const void *address);
/* How many bytes of that object may be used, which is at least as many as were asked for, or 0. */
size_t esh_gc_size(const void *address);

/* Collects now. The result is false, and nothing is freed, if some thread could not be stopped or malloc is
 * not this library's. Allocation collects by itself, so a program need never call this. */
bool esh_gc_collect(void);

/* Makes collections free unreachable malloc blocks too, as ESH_COLLECT_MALLOC=1 in the environment does. It
 * must come before any other call here, and tells whether it worked. */
bool esh_gc_collect_malloc(void);

struct esh_gc_statistics {
    uint64_t collections;
    /* All objects ever allocated, and those that survived the last collection. */
    uint64_t allocated_bytes, live_bytes;
    /* The memory that objects take, and that malloc blocks take, with the gaps between them. */
    uint64_t heap_bytes, malloc_bytes;
    /* The time of all collections together, and of the longest. */
    uint64_t pause_nanoseconds, longest_pause_nanoseconds;
};

struct esh_gc_statistics esh_gc_statistics(void);

#ifdef __cplusplus
}
#endif

#endif
