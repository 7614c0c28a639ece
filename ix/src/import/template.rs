//! Fills in the templates of generated C.

/// Replaces each `$key` in one pass, since an identifier may itself hold a dollar sign.
pub fn fill(template: &str, values: &[(&str, &str)]) -> String {
    let mut pieces = template.split('$');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        text.extend(
            values.iter().filter_map(|(key, value)| Some([value, piece.strip_prefix(key)?])).flatten(),
        );
    }
    text
}
