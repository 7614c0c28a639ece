/* A library that keeps one pointer, in each of the places where C can. */

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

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
