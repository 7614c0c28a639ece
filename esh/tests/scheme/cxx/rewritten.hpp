#pragma once
#define WIDTH 1
#pragma push_macro("WIDTH")
#undef WIDTH
#define WIDTH 2
static int width = WIDTH;
#if 0
#pragma push_macro("WIDTH")
#endif
#pragma pop_macro("WIDTH")
static int up(), down();
static int up() { static int n; return ++n; }
static int down() { return -1; }
inline int unit() { return (unsigned char)"µm"[0]; }
