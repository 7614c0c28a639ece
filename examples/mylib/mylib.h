/* A library of your own, for trying ix. */

/** Prints a greeting for `name`. */
void mylib_greet(const char *name);
