//! Tells from a macro's tokens whether it declares a variable that lasts and can change. Where it is in doubt it says
//! so, which only costs each use a copy of a constant.

const STORAGE: [&str; 2] = ["static", "thread_local"];

pub fn declares_state(tokens: &[impl AsRef<str>]) -> bool {
    let tokens: Vec<_> = tokens.iter().map(AsRef::as_ref).collect();
    (0..tokens.len()).any(|position| {
        let is_after_const = tokens[..position].last() == Some(&"const");
        STORAGE.contains(&tokens[position]) && !is_constant(&tokens[position..], is_after_const)
    })
}

/// Whether the declaration that `tokens` start with is of one constant.
fn is_constant(tokens: &[&str], mut is_const: bool) -> bool {
    let (mut depth, mut is_initializer) = (0, false);
    for &token in tokens {
        match token {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth -= 1,
            ";" if depth == 0 => return is_const,
            "," if depth == 0 => return false,
            _ if is_initializer => {}
            "=" if depth == 0 => is_initializer = true,
            "*" | "&" | ">" => is_const = false,
            "const" | "constexpr" if depth == 0 => is_const = true,
            _ => {}
        }
    }
    false
}
