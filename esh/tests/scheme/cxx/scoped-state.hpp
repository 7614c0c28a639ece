#pragma once
static const char *name = NAME;
static int count;
namespace {
inline const char *motto() { static const char *const text = NAME; return *(const char *const volatile *)&text; }
}
static inline const char *who() { return name; }
static inline int bump() { return ++count; }
static inline int initial(int at) { static int calls; static const char text[] = NAME; calls++; return text[at]; }
template <class T> T counted(T more) { return more + count; }
namespace detail {
inline int seen() { return count; }
}
