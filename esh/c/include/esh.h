/* esh, an embeddable Scheme. Build with `pkg-config --cflags --libs esh`.
 *
 * Three rules cover this header:
 *
 *  - A function only borrows the values that it is given.
 *  - A value that a function gives is yours until you esh_release it. Numbers and booleans hold nothing, and neither
 *    does what the inline functions below make, so those need no release.
 *  - An error is a value. A function that is given one gives it back, so a chain of calls needs one check.
 *
 * Text is UTF-8. A context may move between threads; while one is using it, another's call gives an error. */

#ifndef ESH_H
#define ESH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Values. */

typedef enum {
    ESH_UNSPECIFIED,
    ESH_BOOLEAN,
    ESH_INTEGER,
    ESH_REAL,
    ESH_STRING,
    ESH_SYMBOL,
    ESH_BYTES,
    /* A C pointer or function. NULL is #f to Scheme. */
    ESH_POINTER,
    /* Whatever the top-level variable of this name holds. No function gives this kind. */
    ESH_VARIABLE,
    /* Any other Scheme value, such as a list, a procedure, a fraction or an integer of over 64 bits. */
    ESH_OBJECT,
    ESH_ERROR
} esh_kind;

typedef struct {
    esh_kind kind;
    union {
        bool boolean;
        int64_t integer;
        double real;
        /* A string, a name, or an error's place and message. If esh gave it, it is a copy that ends in a NUL. */
        const char *text;
        const uint8_t *bytes;
        void *pointer;
        void (*function)(void);
    };
    /* Of the text or the bytes. */
    size_t length;
    /* What keeps the Scheme object and the copy alive, or NULL. */
    struct esh_hold *hold;
} esh_value;

static inline esh_value esh_of_kind(esh_kind kind, const void *start, size_t length) {
    esh_value value;
    memset(&value, 0, sizeof value);
    value.kind = kind;
    value.text = (const char *)start;
    value.length = length;
    return value;
}

static inline esh_value esh_unspecified(void) { return esh_of_kind(ESH_UNSPECIFIED, NULL, 0); }
static inline esh_value esh_boolean(bool truth) { esh_value value = esh_of_kind(ESH_BOOLEAN, NULL, 0); value.boolean = truth; return value; }
static inline esh_value esh_integer(int64_t integer) { esh_value value = esh_of_kind(ESH_INTEGER, NULL, 0); value.integer = integer; return value; }
static inline esh_value esh_real(double real) { esh_value value = esh_of_kind(ESH_REAL, NULL, 0); value.real = real; return value; }
/* Scheme gets a `void *`. */
static inline esh_value esh_pointer(void *pointer) { return esh_of_kind(ESH_POINTER, pointer, 0); }
/* These four point to your memory, which Scheme copies when it gets them. */
static inline esh_value esh_string(const char *text) { return esh_of_kind(ESH_STRING, text, text ? strlen(text) : 0); }
static inline esh_value esh_symbol(const char *name) { return esh_of_kind(ESH_SYMBOL, name, name ? strlen(name) : 0); }
static inline esh_value esh_variable(const char *name) { return esh_of_kind(ESH_VARIABLE, name, name ? strlen(name) : 0); }
static inline esh_value esh_bytes(const void *bytes, size_t length) { return esh_of_kind(ESH_BYTES, bytes, length); }

/* The same value, with its own hold and its own copy of any text or bytes. */
esh_value esh_retain(esh_value value);
/* Any thread may do this, also after esh_free. */
void esh_release(esh_value value);

/* Errors. */

/* An error for a C function to return. The message is copied. */
esh_value esh_error(const char *message);
/* A string of an error's message, place, source line and backtrace. */
esh_value esh_error_report(esh_value error);
/* A symbol for what went wrong, such as wrong-type or time-limit. */
esh_value esh_error_kind(esh_value error);
/* The status, if the error is a call of `exit`; or else -1. */
int esh_exit_status(esh_value error);

/* Interpreters. */

typedef struct esh_context esh_context;

/* What scripts may reach. With ESH_ALLOW_C they can do whatever a C program can. */
enum {
    ESH_ALLOW_C = 1,
    ESH_ALLOW_ENVIRONMENT = 2,
    ESH_ALLOW_EXIT = 4,
    ESH_ALLOW_FILES = 8,
    ESH_ALLOW_INPUT = 16,
    ESH_ALLOW_THREADS = 32,
    ESH_ALLOW_ALL = 63
};

/* Zero is the default of each: nothing allowed, no limit, and native code for what gets hot. */
typedef struct {
    unsigned allow;
    bool interpret_only;
    /* For each call from the host. */
    uint64_t time_limit_milliseconds;
    size_t memory_limit_bytes;
    size_t stack_limit_bytes;
    /* Where `import` looks, ended by NULL. */
    const char *const *library_folders;
} esh_options;

/* The options may be NULL. It takes over neither `malloc` nor any signal. */
esh_context *esh_new(const esh_options *options);
/* Frees the interpreter, with all its function pointers. It must not be running. */
void esh_free(esh_context *context);
/* Ends the evaluations in progress with an error. Any thread may call this, but no signal handler. */
void esh_interrupt(esh_context *context);
const char *esh_version(void);

/* Each gives the value of the last form. */
esh_value esh_eval(esh_context *context, const char *text);
esh_value esh_run_file(esh_context *context, const char *path);

esh_value esh_get(esh_context *context, const char *name);
esh_value esh_define(esh_context *context, const char *name, esh_value value);
esh_value esh_call(esh_context *context, esh_value procedure, size_t count, const esh_value *arguments);

/* A list of the items. */
esh_value esh_list(esh_context *context, size_t count, const esh_value *items);
/* Gives how many elements a list, a vector or multiple values have, and stores as many of them as there is room for. */
esh_value esh_unpack(esh_context *context, esh_value sequence, size_t room, esh_value *elements);
/* Strings of what `display` and `write` print. */
esh_value esh_display(esh_context *context, esh_value value);
esh_value esh_write(esh_context *context, esh_value value);

/* Procedures. */

/* The body of a procedure. The context and the arguments are good until it returns; if scripts may start threads, it
 * may run on any. esh releases the result, so return an esh_retain of a value that you keep, or whose text is on your
 * stack. An argument may be returned as it is. To pass on an error or an escape from a call into Scheme, return it.
 * It must not be left by `longjmp` or a C++ exception. */
typedef esh_value esh_body(esh_context *context, size_t count, const esh_value *arguments, void *data);
/* Runs once, on any thread, when Scheme is done with the data or could not take it. It must not use the context. */
typedef void esh_finalizer(void *data);

#define ESH_ANY_COUNT (-1)

/* A procedure of `count` arguments. The finalizer may be NULL. */
esh_value esh_procedure(esh_context *context, const char *name, int count, esh_body *body, void *data, esh_finalizer *finalizer);
esh_value esh_define_procedure(esh_context *context, const char *name, int count, esh_body *body, void *data);

/* A procedure as a C function of this type, such as "int (*)(int)", in the result's `function`. Any thread may call
 * that, until esh_free. If the procedure fails where no Scheme code is waiting, that is reported and C gets zero. */
esh_value esh_function_pointer(esh_context *context, esh_value procedure, const char *type);

/* Dispatch. These are the classes and generic functions that scripts use. */

typedef struct {
    const char *name;
    size_t parent_count;
    const esh_value *parents;
    /* Ended by NULL. `make` fills each from the keyword of its name. */
    const char *const *slots;
    /* Whether it has the slot `data`, for esh_wrap. */
    bool has_data;
    /* Any value, or none if it is left zero. */
    esh_value metaobject;
} esh_class;

/* Makes a class, defines its name, and gives it. */
esh_value esh_define_class(esh_context *context, const esh_class *description);
/* An instance that carries C data, which no script can see or forge. The finalizer may be NULL. */
esh_value esh_wrap(esh_context *context, esh_value type, void *data, esh_finalizer *finalizer);
/* That data as a `pointer`, if it was wrapped as this class or a subclass. It is good until the result is released. */
esh_value esh_unwrap(esh_context *context, esh_value instance, esh_value type);
esh_value esh_type_of(esh_context *context, esh_value value);

/* What `name` means, if that takes methods, as "+", "write", "call-object" and ".field" do. Otherwise it is defined as a
 * new generic function. Call it with esh_call. */
esh_value esh_selector(esh_context *context, const char *name);
/* The selector for (set! (selector argument ...) value). */
esh_value esh_setter(esh_context *context, esh_value selector);

/* More arguments may follow those that have types; the procedure gets the next method before the arguments. */
enum { ESH_METHOD_REST = 1, ESH_METHOD_NEXT = 2 };

/* A type is a class, or a string in C's syntax. */
esh_value esh_add_method(esh_context *context, esh_value selector, size_t count, const esh_value *types, esh_value procedure, unsigned flags);

/* A metaobject. `lookup` gets a class and the symbol of a selector that has no method for it, and gives a procedure or
 * #f. `ancestors` gets the lists of a new class's parents and parameters, and gives a list or #f. Either may be NULL. */
esh_value esh_metaobject(esh_context *context, esh_body *lookup, esh_body *ancestors, void *data, esh_finalizer *finalizer);
/* Makes all threads forget what metaobjects have answered. */
esh_value esh_invalidate_methods(esh_context *context);

#ifdef __cplusplus
}
#endif

#endif
