//! Tells from a macro's tokens whether it declares a variable that lasts and can differ between its uses. Where it is in
//! doubt it says so. That is never wrong, but each use then loads code and keeps to its first types of arguments.

use super::tokens;

const STORAGE: [&str; 2] = ["static", "thread_local"];
/// The words that are constants in any initializer.
const LITERALS: [&str; 4] = ["true", "false", "nullptr", "NULL"];
/// The words of a declaration that do not name its type.
const QUALIFIERS: [&str; 5] = ["static", "thread_local", "const", "constexpr", "std"];
/// The words of C++'s types that are no classes. `auto` is none if literals initialize it.
const SCALARS: [&str; 16] = [
    "auto",
    "bool",
    "char",
    "char16_t",
    "char32_t",
    "double",
    "float",
    "int",
    "long",
    "ptrdiff_t",
    "short",
    "signed",
    "size_t",
    "unsigned",
    "void",
    "wchar_t",
];
/// The classes of `std` that are only their elements.
const CONTAINERS: [&str; 7] = ["array", "map", "pair", "set", "string", "string_view", "vector"];
/// The words by which C can change a place that has no operator beside it.
const INDIRECT: [&str; 5] = ["asm", "__asm", "__asm__", "_Generic", "__builtin_choose_expr"];

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    C,
    /// An initializer runs at the first call there, so even a constant may differ between uses.
    Cxx,
}

pub fn declares_state(tokens: &[impl AsRef<str>], language: Language) -> bool {
    let tokens: Vec<_> = tokens.iter().map(AsRef::as_ref).collect();
    (0..tokens.len()).filter(|&position| STORAGE.contains(&tokens[position])).any(|position| {
        let start =
            tokens[..position].iter().rposition(|token| !tokens::is_word(token)).map_or(0, |last| last + 1);
        let is_constant = is_constant(&tokens[start..], language);
        match language {
            Language::C => !is_constant && !is_table_only_read(&tokens, start),
            Language::Cxx => !is_constant || !has_plain_type(&tokens[start..]),
        }
    })
}

/// Whether the declaration that `tokens` start with has a type that is known to have no `mutable` member, and no
/// constructor with an effect.
fn has_plain_type(tokens: &[&str]) -> bool {
    let head = tokens.iter().copied().take_while(|token| !["=", "(", "[", "{", ";"].contains(token));
    let words = Vec::from_iter(head.filter(|token| tokens::is_word(token)));
    let Some((_name, words)) = words.split_last() else { return false };
    let is_sized_integer = |word: &str| {
        let bits = word.trim_start_matches('u').strip_prefix("int").and_then(|rest| rest.strip_suffix("_t"));
        matches!(bits, Some("8" | "16" | "32" | "64" | "ptr"))
    };
    let is_plain = |(position, word): (usize, &&str)| {
        SCALARS.contains(word)
            || is_sized_integer(word)
            || CONTAINERS.contains(word) && words[..position].last() == Some(&"std")
    };
    let mut named = words.iter().enumerate().filter(|(_, word)| !QUALIFIERS.contains(word)).peekable();
    named.peek().is_some() && named.all(is_plain)
}

/// Whether the declaration that `tokens` start with is of constants alone.
fn is_constant(tokens: &[&str], language: Language) -> bool {
    let (mut brackets, mut angles) = (Vec::new(), 0);
    let (mut is_base_const, mut is_const, mut is_base) = (false, false, true);
    let (mut is_initializer, mut has_value) = (false, language == Language::C);
    let is_deduced = tokens.iter().take_while(|token| tokens::is_word(token)).any(|&token| token == "auto");
    for &token in tokens {
        let (is_outside, is_nested) =
            (brackets.is_empty() && angles == 0, brackets.iter().any(|&own| own != "("));
        match token {
            "(" | "[" | "{" => {
                has_value |= token != "[";
                brackets.push(token);
            }
            ")" | "]" | "}" => _ = brackets.pop(),
            ";" | "," if is_outside && !(is_const && has_value) => return false,
            ";" if is_outside => return true,
            "," if is_outside => {
                (is_const, is_base) = (is_base_const, false);
                (is_initializer, has_value) = (false, language == Language::C);
            }
            "constexpr" if is_outside && !is_deduced => return true,
            _ if is_initializer
                || brackets.first().is_some_and(|&own| own != "[") && language == Language::Cxx =>
            {
                let is_unknown =
                    tokens::is_word(token) && !LITERALS.contains(&token) || !is_initializer && token == "*";
                if language == Language::Cxx && is_unknown {
                    return false;
                }
            }
            "=" if is_outside => (is_initializer, has_value) = (true, true),
            "<" if brackets.is_empty() => angles += 1,
            ">" | ">>" if brackets.is_empty() => angles -= token.len() as isize,
            "*" | "&" | "&&" if angles == 0 && !is_nested => (is_const, is_base) = (false, false),
            "const" | "constexpr" if is_outside => {
                (is_const, is_base_const) = (true, is_base_const || is_base)
            }
            _ => {}
        }
    }
    false
}

/// Whether the declaration at `start` is of one array of pointers, as in `static const char *names[] = {...};`, and the
/// macro does nothing with that but measure it and read its elements.
fn is_table_only_read(tokens: &[&str], start: usize) -> bool {
    let position = start + tokens[start..].iter().take_while(|token| tokens::is_word(token)).count() + 1;
    let Some(&["*", name, "[", ..]) = tokens.get(position - 1..) else { return false };
    let is_read = |position: usize| {
        let mut before =
            tokens[..position].iter().rev().filter(|token| !["(", "__extension__"].contains(token));
        let after = after_group(&tokens[position + 1..]).iter().find(|&&token| token != ")");
        let changes = |token: &&str| {
            ["++", "--"].contains(token) || token.ends_with('=') && !["==", "!=", "<=", ">="].contains(token)
        };
        match before.next() {
            Some(&"sizeof") => true,
            Some(&("&" | "++" | "--")) => false,
            _ => tokens.get(position + 1) == Some(&"[") && !after.is_some_and(changes),
        }
    };
    matches!(after_group(&tokens[position + 1..]), ["=", rest @ ..] if after_group(rest).first() == Some(&";"))
        && !tokens.iter().any(|token| INDIRECT.contains(token))
        && (position + 1..tokens.len()).filter(|&own| tokens[own] == name).all(is_read)
}

/// What follows the brackets or braces that `tokens` start with.
fn after_group<'a>(tokens: &'a [&'a str]) -> &'a [&'a str] {
    let mut depth = 0;
    let end = tokens.iter().position(|&token| {
        depth += i32::from(matches!(token, "[" | "{")) - i32::from(matches!(token, "]" | "}"));
        depth <= 0
    });
    end.map_or(&[], |end| &tokens[end + 1..])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(language: Language, constant: &[&str], stateful: &[&str]) {
        for text in constant.iter().chain(stateful) {
            assert_eq!(
                declares_state(&tokens::split(text, true), language),
                stateful.contains(text),
                "{text}"
            );
        }
    }

    #[test]
    fn a_constant_of_c_is_no_state() {
        let constant = [
            "static const int a = ONE, b[2 * 3] = {1, 2};",
            "const static char *const names[] = {0};",
            "static const struct { char *name; } rows[] = {{0}};",
            "static const char *n[] = {0, 0}; i < sizeof(n) / sizeof n[0] ? n[i] : f(n[0] == 0);",
        ];
        let stateful = [
            "static const int a = 1, *b;",
            "static int *const a = 0, b;",
            "static const int (*row)[2];",
            "static const char *n[] = {0}; (n[i]) = x;",
            "static const char *n[] = {0}; n[i]++;",
            "static const char *n[] = {0}; f(&(n[i]));",
            "static const char *n[] = {0}; f(n);",
            "static const char *n[] = {0}, *last; last = n[0];",
            "static const char *n[] = {0}; asm(\"\" : \"=r\"(n[0]));",
        ];
        check(Language::C, &constant, &stateful);
    }

    #[test]
    fn a_constant_of_cxx_is_state_if_it_may_be_computed() {
        let constant = [
            "static const int a = 1, b = 2;",
            "static constexpr int k = f(N);",
            "static constexpr auto half = 0.5;",
            "static const std::uint8_t bytes[] = {1, 2};",
            "static const std::string prefix(\"p\");",
            "static const std::map<int, std::vector<char *>> m{{1, {nullptr}}};",
        ];
        let stateful = [
            "static const int first = (x);",
            "static const int first{x};",
            "static const Serial serial;",
            "static const Serial serial(1);",
            "static constexpr Counter counter{1};",
            "static constexpr auto counter = Counter{1};",
            "static constexpr decltype(f()) counter{1};",
            "static const std::vector<Serial> all(2);",
            "static const vector own{1};",
            "static std::vector<const char *const> all{};",
            "static const char *n[] = {0}; f(n[0]);",
        ];
        check(Language::Cxx, &constant, &stateful);
    }
}
