/* Patterns of malloc and free: patterns NAME THREADS LIVE MOST-BYTES STEPS. */

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static size_t live_count, most_bytes, step_count;

static size_t random_below(uint64_t *state, size_t limit) {
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return (*state >> 32) * limit >> 32;
}

static char *new_block(uint64_t *state) {
    char *block = malloc(1 + random_below(state, most_bytes));
    *(volatile char *)block = 1;
    return block;
}

/* Replaces a random one of the live blocks. */
static void *churn(void *seed) {
    uint64_t state = (uintptr_t)seed;
    char **blocks = calloc(live_count, sizeof *blocks);
    for (size_t step = 0; step < step_count; step++) {
        char **slot = &blocks[random_below(&state, live_count)];
        free(*slot);
        *slot = new_block(&state);
    }
    return NULL;
}

/* Allocates all the blocks, and then frees them all. */
static void *waves(void *seed) {
    uint64_t state = (uintptr_t)seed;
    char **blocks = calloc(live_count, sizeof *blocks);
    for (size_t step = 0; step < step_count; step += live_count) {
        for (size_t index = 0; index < live_count; index++) blocks[index] = new_block(&state);
        for (size_t index = 0; index < live_count; index++) free(blocks[index]);
    }
    return NULL;
}

/* Like churn, but the threads share the blocks, and so free each other's. */
static _Atomic(char *) *shared_blocks;

static void *trade(void *seed) {
    uint64_t state = (uintptr_t)seed;
    for (size_t step = 0; step < step_count; step++)
        free(atomic_exchange(&shared_blocks[random_below(&state, live_count)], new_block(&state)));
    return NULL;
}

/* Doubles a buffer up to the largest size, and fills it as it goes. */
static void *grow(void *unused) {
    for (size_t step = 0; step < step_count; step++) {
        char *volatile buffer = NULL;
        for (size_t bytes = 16; bytes <= most_bytes; bytes *= 2) {
            buffer = realloc(buffer, bytes);
            memset(buffer + bytes / 2, 1, bytes / 2);
        }
        free(buffer);
    }
    return NULL;
}

int main(int count, char **arguments) {
    static const struct {
        const char *name;
        void *(*run)(void *);
    } patterns[] = {{"churn", churn}, {"waves", waves}, {"trade", trade}, {"grow", grow}};

    if (count != 6) return 2;
    size_t thread_count = atol(arguments[2]);
    pthread_t threads[thread_count];
    live_count = atol(arguments[3]), most_bytes = atol(arguments[4]), step_count = atol(arguments[5]);
    shared_blocks = calloc(live_count, sizeof *shared_blocks);
    for (size_t index = 0; index < sizeof patterns / sizeof *patterns; index++) {
        if (strcmp(patterns[index].name, arguments[1]) != 0) continue;
        for (size_t seed = 1; seed < thread_count; seed++)
            pthread_create(&threads[seed], NULL, patterns[index].run, (void *)seed);
        patterns[index].run(NULL);
        for (size_t seed = 1; seed < thread_count; seed++) pthread_join(threads[seed], NULL);
        return 0;
    }
    return 2;
}
