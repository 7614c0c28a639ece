//! Splits the text of an expansion into tokens, and reads the literals among them.

use std::ffi::{CString, c_int};

use esh_glue::{Node, Scalar, is_word_character};

use super::parse::Refusal;

/// The punctuators of more than one character, each before those that it starts with.
const PUNCTUATORS: [&str; 23] = [
    "<<=", ">>=", "...", "->", "++", "--", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "+=", "-=", "*=",
    "/=", "%=", "&=", "^=", "|=", "##",
];

/// The tokens of `text`. Unless `may_step`, `--` and `++` are two signs that an expansion brought together.
pub fn split(text: &str, may_step: bool) -> Vec<&str> {
    let (mut tokens, mut rest) = (Vec::new(), text.trim_start());
    while let Some(first) = rest.chars().next() {
        let word = rest.find(|character| !is_word_character(character)).unwrap_or(rest.len());
        let length = if is_number(rest) {
            number_length(rest)
        } else if matches!(&rest[..word], "" | "L" | "u" | "U" | "u8")
            && rest[word..].starts_with(['"', '\''])
        {
            word + quoted_length(&rest[word..])
        } else if word > 0 {
            word
        } else {
            let mut known = PUNCTUATORS.iter().filter(|known| may_step || !matches!(**known, "++" | "--"));
            known.find(|known| rest.starts_with(**known)).map_or(first.len_utf8(), |known| known.len())
        };
        tokens.push(&rest[..length]);
        rest = rest[length..].trim_start();
    }
    tokens
}

pub fn is_word(token: &str) -> bool {
    !token.is_empty() && !is_number(token) && token.chars().all(is_word_character)
}

pub fn is_number(token: &str) -> bool {
    token.strip_prefix('.').unwrap_or(token).starts_with(|first: char| first.is_ascii_digit())
}

pub fn is_string(token: &str) -> bool {
    token.ends_with('"')
}

fn number_length(text: &str) -> usize {
    // In `0x1E+x` an expansion has brought the sign, which belongs to no exponent.
    let marks = if text.starts_with("0x") || text.starts_with("0X") { "pP" } else { "eE" };
    let mut previous = ' ';
    let ends = |character: char| {
        let is_sign = matches!(character, '+' | '-') && marks.contains(previous);
        previous = character;
        !(is_sign || character == '.' || is_word_character(character))
    };
    text.find(ends).unwrap_or(text.len())
}

fn quoted_length(text: &str) -> usize {
    let (bytes, mut position) = (text.as_bytes(), 1);
    while position < bytes.len() && bytes[position] != bytes[0] {
        position += if bytes[position] == b'\\' { 2 } else { 1 };
    }
    (position + 1).min(bytes.len())
}

/// A numeric literal, with the type that C gives it.
pub fn number(token: &str) -> Result<Node, Refusal> {
    let token = token.to_ascii_lowercase();
    let (radix, body) = match token.split_at_checked(2) {
        Some(("0x", body)) => (16, body),
        Some(("0b", body)) => (2, body),
        _ => (10, token.as_str()),
    };
    if body.contains(['.', if radix == 16 { 'p' } else { 'e' }]) {
        return real(body, radix).ok_or(Refusal::NeedsCompiler);
    }
    let digits = body.trim_end_matches(['u', 'l']);
    let suffix = &body[digits.len()..];
    let radix = if radix == 10 && digits.starts_with('0') { 8 } else { radix };
    let value = u64::from_str_radix(digits, radix).map_err(|_| Refusal::NeedsCompiler)?;
    let ranks = [
        (Scalar::Int, Scalar::UnsignedInt),
        (Scalar::Long, Scalar::UnsignedLong),
        (Scalar::LongLong, Scalar::UnsignedLongLong),
    ];
    let is_unsigned = suffix.contains('u');
    let candidates = ranks.into_iter().skip(suffix.matches('l').count()).flat_map(|(signed, unsigned)| {
        [(!is_unsigned).then_some(signed), (is_unsigned || radix != 10).then_some(unsigned)]
    });
    let fits = |ty: &Scalar| u128::from(value) >> (ty.size() * 8 - u64::from(ty.is_signed())) == 0;
    Ok(Node::Integer(candidates.flatten().find(fits).unwrap_or(Scalar::UnsignedLongLong), value.into()))
}

fn real(body: &str, radix: u32) -> Option<Node> {
    let (ty, digits) = match (body.strip_suffix('f'), body.strip_suffix('l')) {
        (Some(digits), _) => (Scalar::Float, digits),
        (_, Some(digits)) => return long_double(&format!("{}{digits}", if radix == 16 { "0x" } else { "" })),
        _ => (Scalar::Double, body),
    };
    let value = match (radix, ty) {
        (16, _) => hexadecimal_real(digits),
        (_, Scalar::Float) => digits.parse::<f32>().ok().map(f64::from),
        _ => digits.parse().ok(),
    };
    Some(Node::Real(ty, value?))
}

/// Rust has no such type, so the C library reads it.
fn long_double(digits: &str) -> Option<Node> {
    let (text, mut bits, mut length) = (CString::new(digits).ok()?, 0u128, 0 as c_int);
    // SAFETY: Both strings end in a NUL, and the two places have the sizes of a `long double` and an `int`.
    let count = unsafe { libc::sscanf(text.as_ptr(), c"%Lf%n".as_ptr(), &raw mut bits, &raw mut length) };
    (count == 1 && length as usize == digits.len()).then_some(Node::LongDouble(bits))
}

fn hexadecimal_real(digits: &str) -> Option<f64> {
    let (mantissa, exponent) = digits.split_once('p')?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let mantissa = u128::from_str_radix(&format!("{whole}{fraction}"), 16).ok()? as f64;
    let exponent = i32::from(exponent.parse::<i16>().ok()?) - 4 * i32::try_from(fraction.len()).ok()?;
    // In two steps, since the power alone may be out of range where the product is not.
    Some(mantissa * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2))
}

/// A character constant.
pub fn character(token: &str) -> Option<Node> {
    let (element, units) = units(token, '\'')?;
    Some(match (element, units.as_slice()) {
        (Scalar::Char, &[unit]) => Node::Integer(Scalar::Int, (unit as i8).into()),
        (Scalar::Char, _) => {
            let packed = units.iter().fold(0, |packed: u32, unit| packed << 8 | unit & 0xff);
            Node::Integer(Scalar::Int, packed.cast_signed().into())
        }
        (_, units) => Node::Integer(element, (*units.first()?).into()),
    })
}

/// A string literal.
pub fn string(token: &str) -> Option<Node> {
    let (element, units) = units(token, '"')?;
    if element != Scalar::Char {
        return Some(Node::String(element, units.into_iter().map(char::from_u32).collect::<Option<_>>()?));
    }
    Some(match String::from_utf8(units.into_iter().map(|unit| unit as u8).collect()) {
        Ok(text) if text.contains('\0') => Node::Bytes(text.into_bytes()),
        Ok(text) => Node::String(element, text),
        Err(error) => Node::Bytes(error.into_bytes()),
    })
}

/// The bytes of a narrow string literal.
pub fn bytes(token: &str) -> Option<Vec<u8>> {
    let (element, units) = units(token, '"')?;
    (element == Scalar::Char).then(|| units.into_iter().map(|unit| unit as u8).collect())
}

/// The type of a quoted literal's elements, and its content: bytes if it is narrow, and else code points.
fn units(token: &str, quote: char) -> Option<(Scalar, Vec<u32>)> {
    let (prefix, rest) = token.split_once(quote)?;
    let element = match prefix {
        "" | "u8" => Scalar::Char,
        "L" => Scalar::Int,
        "u" => Scalar::UnsignedShort,
        "U" => Scalar::UnsignedInt,
        _ => return None,
    };
    let (mut rest, mut units) = (rest.strip_suffix(quote)?, Vec::new());
    while let Some(mut character) = take(&mut rest) {
        if character == '\\' {
            if rest.starts_with(|next: char| next.is_digit(8)) {
                units.push(take_digits(&mut rest, 8, 3)?);
                continue;
            }
            character = match take(&mut rest)? {
                'x' => {
                    units.push(take_digits(&mut rest, 16, usize::MAX)?);
                    continue;
                }
                'u' => char::from_u32(take_digits(&mut rest, 16, 4)?)?,
                'U' => char::from_u32(take_digits(&mut rest, 16, 8)?)?,
                'a' => '\x07',
                'b' => '\x08',
                'e' | 'E' => '\x1b',
                'f' => '\x0c',
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                'v' => '\x0b',
                other => other,
            };
        }
        match element {
            Scalar::Char => units.extend(character.encode_utf8(&mut [0; 4]).bytes().map(u32::from)),
            _ => units.push(character.into()),
        }
    }
    Some((element, units))
}

fn take(rest: &mut &str) -> Option<char> {
    let first = rest.chars().next()?;
    *rest = &rest[first.len_utf8()..];
    Some(first)
}

fn take_digits(rest: &mut &str, radix: u32, most: usize) -> Option<u32> {
    let digits;
    (digits, *rest) =
        rest.split_at(rest.chars().take(most).take_while(|digit| digit.is_digit(radix)).count());
    u32::from_str_radix(digits, radix).ok()
}
