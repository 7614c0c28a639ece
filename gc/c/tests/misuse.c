/* Misuses malloc in the way that its argument names. */

#include "check.h"

int main(int count, char **arguments) {
    char *block = opaque(malloc(100)), *again = opaque(block);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    if (strcmp(arguments[1], "twice") == 0) free(block), free(again);
    if (strcmp(arguments[1], "inside") == 0) free(opaque(block + 16));
    if (strcmp(arguments[1], "greed") == 0) {
        setrlimit(RLIMIT_AS, &(struct rlimit){400 * MEGABYTE, 400 * MEGABYTE});
        void **list = NULL;
        for (void **node; (node = malloc(30000)); list = node) *node = list;
        assert(list && errno == ENOMEM);
        for (void **next; list; list = next) next = *list, free(list);
        /* What small blocks had is now there for a large one. */
        assert(opaque(malloc(200 * MEGABYTE)));
    }
}
