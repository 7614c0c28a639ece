#line 1 "<prelude>"
#include <cxxabi.h>
#include <exception>
#include <new>
#include <type_traits>
#include <typeinfo>

// The headers' macros are set aside here, but not in the code that follows, so the names it uses end in `_`.
namespace __ix {
template <class T> using id_ = T;

// The ways back into Scheme. An upcall gets the address of a place for its result, a function that copies an
// object there, and the address of each argument. It says whether the procedure returned.
static void (*raise_in_scheme)(const char *type, const char *message);
static bool (*call_scheme_)(void *target_, long index, void **places);

// Unwinds C++ from a procedure that did not return, where there is no result to go on with.
struct escape {};

template <class T> void *address_(T &&object) { return (void *)__builtin_addressof(object); }
template <class R> R at_(void *object) { return static_cast<R>(*(std::remove_reference_t<R> *)object); }
inline decltype(nullptr) null_(void *) { return nullptr; }
template <class T> T copied_(void *object) { return T(at_<const T &>(object)); }
template <class T> T moved_(void *object) { return T(at_<T &&>(object)); }

static void report(const char *message) {
  const std::type_info *type = abi::__cxa_current_exception_type();
  char *name = type ? abi::__cxa_demangle(type->name(), nullptr, nullptr, nullptr) : nullptr;
  raise_in_scheme(name ? name : "an unknown type", message);
  __builtin_free(name);
}

template <class T> void report_what(T &exception) {
  auto &&what = exception.what();
  if constexpr (std::is_convertible_v<decltype(what), const char *>) report(what);
  else report(what.c_str());
}

// Raises in Scheme the exception that is being handled.
[[gnu::cold, gnu::noinline]] static void fail_() {
  try { throw; }
  catch (abi::__forced_unwind &) { throw; }
  catch (escape &) {}
  catch (std::exception &exception) { report(exception.what()); }
  catch (const char *text) { report(text); }
#ifdef _BASIC_STRING_H
  catch (std::string &text) { report(text.c_str()); }
#endif
  $handlers
  catch (...) { report(nullptr); }
}

template <class T, class = void> constexpr bool is_deletable = false;
template <class T> constexpr bool is_deletable<T, decltype(delete (T *)nullptr)> = true;

template <class T> void destroy_(void *object, bool deletes) {
  if (!deletes) static_cast<T *>(object)->~T();
  else if constexpr (is_deletable<T>) delete static_cast<T *>(object);
  else throw "its operator delete is deleted or private";
}

template <class T, class = void> constexpr bool is_pointer_like = std::is_pointer_v<T>;
template <class T> constexpr bool is_pointer_like<T, std::void_t<typename T::element_type>> = true;

// What C++ gets from a procedure that did not return. Code seldom expects a null pointer, and often is not
// ready for an exception, so that is thrown only for lack of a harmless value.
template <class R, bool is_noexcept> R give_up() {
  if constexpr (std::is_same_v<R, const char *>) return "";
  else if constexpr (std::is_void_v<R>) return;
  else if constexpr (std::is_default_constructible_v<R> && (is_noexcept || !is_pointer_like<R>)) return R();
  else throw escape();
}

template <class R, bool copies> void deliver(void *result, void *object) try {
  if constexpr (copies) ::new (result) R(copied_<R>(object));
  else ::new (result) R(moved_<R>(object));
  static_cast<bool *>(result)[sizeof(R)] = true;
} catch (...) { fail_(); }

template <class R, bool copies, bool is_noexcept, class... A> R upcall_(void *target_, long index, A &...arguments) {
  if constexpr (std::is_class_v<R> || std::is_union_v<R>) {
    using T = std::remove_cv_t<R>;
    struct holder {
      alignas(T) char bytes[sizeof(T) + 1] = {};
      ~holder() { if (bytes[sizeof(T)]) ((T *)bytes)->~T(); }
    } result;
    void *places[] = {result.bytes, (void *)&deliver<T, copies>, address_(arguments)...};
    if (call_scheme_(target_, index, places)) return moved_<T>(result.bytes);
  } else {
    std::conditional_t<std::is_void_v<R> || std::is_reference_v<R>, void *, std::remove_cv_t<R>> result{};
    void *places[] = {&result, nullptr, address_(arguments)...};
    if (call_scheme_(target_, index, places)) {
      if constexpr (std::is_void_v<R>) return;
      else if constexpr (std::is_reference_v<R>) return at_<R>(result);
      else return result;
    }
  }
  return give_up<R, is_noexcept>();
}

// A procedure, as the content of a std::function.
template <class Function, bool copies> struct closure_;
template <template <class> class Function, bool copies, class R, class... A>
struct closure_<Function<R(A...)>, copies> {
  void *target_;
  R operator()(A... arguments) const { return upcall_<R, copies, false>(target_, 0, arguments...); }
};

// What ties an instance of a subclass to Scheme.
struct link_ {
  void *target_ = nullptr;
  const bool *overrides_ = nullptr;
  bool *is_destroyed_ = nullptr;
  bool has_(long index) const { return overrides_ && overrides_[index]; }
  ~link_() { if (is_destroyed_) *is_destroyed_ = true; }
};
}

extern "C" void $connect(decltype(__ix::raise_in_scheme) raise, decltype(__ix::call_scheme_) call) {
  __ix::raise_in_scheme = raise;
  __ix::call_scheme_ = call;
}
