/* A C program that hosts esh:  cc host.c $(pkg-config --cflags --libs esh) */

#include <esh.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    int count;
    double price;
} order;

/* Gives the value back, unless it is an error. */
static esh_value checked(esh_value value) {
    if (value.kind == ESH_ERROR) {
        fprintf(stderr, "%s\n", esh_error_report(value).text);
        exit(1);
    }
    return value;
}

static esh_value log_line(esh_context *esh, size_t count, const esh_value *arguments, void *stream) {
    if (arguments[0].kind != ESH_STRING) return esh_error("expected a string");
    fprintf(stream, "[log] %s\n", arguments[0].text);
    return esh_unspecified();
}

static esh_value order_total(esh_context *esh, size_t count, const esh_value *arguments, void *data) {
    esh_value unwrapped = esh_unwrap(esh, arguments[0], esh_variable("<order>"));
    if (unwrapped.kind == ESH_ERROR) return unwrapped;
    const order *items = unwrapped.pointer;
    double total = items->count * items->price;
    esh_release(unwrapped);
    return esh_real(total);
}

int main(void) {
    esh_context *esh = esh_new(&(esh_options){.allow = ESH_ALLOW_C, .time_limit_milliseconds = 10000});
    checked(esh_define_procedure(esh, "log-line", 1, log_line, stdout));

    /* A class and a method in C, which a script builds on. */
    esh_value class = checked(esh_define_class(esh, &(esh_class){.name = "<order>", .has_data = true}));
    esh_value total = checked(esh_selector(esh, "total"));
    esh_value method = checked(esh_procedure(esh, "total", 1, order_total, NULL, NULL));
    checked(esh_add_method(esh, total, 1, &class, method, 0));
    checked(esh_eval(esh, "(define-class <rebated> (<order>))"
                          "(define-method (total (order <rebated>)) (* 0.9 (next-method)))"));
    order pens = {12, 2.5};
    esh_value instance = checked(esh_wrap(esh, esh_variable("<rebated>"), &pens, NULL));
    printf("total: %.2f\n", checked(esh_call(esh, total, 1, &instance)).real);

    /* A Scheme procedure as a C function pointer. */
    esh_value compare = checked(esh_eval(esh,
        "(log-line \"sorting by size, then name\")"
        "(lambda (left right)"
        "  (let ((by-size (- (strlen (c-ref left)) (strlen (c-ref right)))))"
        "    (if (zero? by-size) (strcmp (c-ref left) (c-ref right)) by-size)))"));
    esh_value pointer = checked(esh_function_pointer(esh, compare, "int (*)(char **, char **)"));
    const char *fruit[] = {"pear", "banana", "fig", "kiwi"};
    qsort(fruit, 4, sizeof *fruit, (int (*)(const void *, const void *))pointer.function);
    printf("%s %s %s %s\n", fruit[0], fruit[1], fruit[2], fruit[3]);

    /* An error is a value, and leaves the interpreter usable. */
    esh_value error = esh_eval(esh, "(total \"soup\")");
    puts(error.text);

    esh_value held[] = {class, total, method, instance, compare, pointer, error};
    for (size_t i = 0; i < sizeof held / sizeof *held; i++) esh_release(held[i]);
    esh_free(esh);
}
