namespace __ix {
template <class T> using id = T;
template <class T> T &&some();
struct any { template <class T> operator T() const; };
template <class T, class = void> constexpr bool is_destructible = false;
template <class T> constexpr bool is_destructible<T, decltype(some<T &>().~T())> = true;
template <class T, class = void *> constexpr bool has_allocator = false;
template <class T> constexpr bool has_allocator<T, decltype(T::operator new(1))> = true;
}
