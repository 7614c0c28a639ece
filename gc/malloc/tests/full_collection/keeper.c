/* A library that keeps one pointer, in each of the places where C can. */

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>

static void *volatile in_static;
static __thread void *volatile in_thread_local;

void keep_in_static(void *pointer) { in_static = pointer; }

void keep_in_thread_local(void *pointer) { in_thread_local = pointer; }

void keep_in_key(void *pointer) {
    static pthread_key_t key;
    if (pointer) {
        pthread_key_create(&key, NULL);
        pthread_setspecific(key, pointer);
    } else {
        pthread_key_delete(key);
    }
}

void keep_as_handler(void *pointer) { signal(SIGUSR2, (void (*)(int))pointer); }

/* Freeing leaves the pointer where it was, so the collector has to know that the block is dead. */
static void keep_in_block(void *pointer, size_t count) {
    static void *volatile *block;
    if (pointer) {
        block = calloc(count, sizeof *block);
        block[count - 1] = pointer;
    } else {
        free((void *)block);
        block = NULL;
    }
}

void keep_in_small_block(void *pointer) { keep_in_block(pointer, 5); }

void keep_in_large_block(void *pointer) { keep_in_block(pointer, 20000); }

void keep_in_huge_block(void *pointer) { keep_in_block(pointer, 1000000); }

enum { PAGE = 4096 };

/* The pages are a guard, the pointer's, and another guard. */
static void keep_between_guards(void *pointer, char *pages) {
    *(void **)(pages + PAGE) = pointer;
    mprotect(pages, PAGE, pointer ? PROT_NONE : PROT_READ | PROT_WRITE);
    mprotect(pages + 2 * PAGE, PAGE, pointer ? PROT_NONE : PROT_READ | PROT_WRITE);
}

static void keep_beside_guard_in_block(void *pointer, size_t bytes) {
    static char *block;
    if (pointer) block = valloc(bytes);
    keep_between_guards(pointer, block);
    if (!pointer) free(block);
}

void keep_beside_guard_in_small_block(void *pointer) { keep_beside_guard_in_block(pointer, 3 * PAGE); }

void keep_beside_guard_in_large_block(void *pointer) { keep_beside_guard_in_block(pointer, 100 * PAGE); }

void keep_beside_guard_in_static(void *pointer) {
    static _Alignas(PAGE) char pages[3 * PAGE];
    keep_between_guards(pointer, pages);
}
