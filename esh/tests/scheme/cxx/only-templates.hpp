#pragma once
namespace detail {
static int tickets;
}
template <class T> T ticket(T more) { return more + ++detail::tickets; }
