namespace __ix {
template <class T> using id_ = T;
template <class T> T &&some_();
struct any_ { template <class T> operator T() const; };
template <class T, class = void> constexpr bool is_destructible_ = false;
template <class T> constexpr bool is_destructible_<T, decltype(some_<T &>().~T())> = true;
template <class T, class = void *> constexpr bool has_allocator_ = false;
template <class T> constexpr bool has_allocator_<T, decltype(T::operator new(1))> = true;
}
