//! Numbers and their written form. What a number displays as parses back to the same number.

use std::fmt;

use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;
use serde::{Deserialize, Serialize};

/// The largest power of ten in an exact literal. Past it, a few bytes of input would ask for minutes
/// of multiplication.
const MAX_EXACT_EXPONENT: u64 = 100_000;

/// A real number.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Number {
    /// An exact integer.
    Integer(IBig),
    /// An exact fraction whose denominator is not 1.
    Rational(RBig),
    /// An inexact number.
    Real(f64),
}

/// Why text is not a [`Number`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Refusal {
    /// It does not have the syntax of a number, so it may be a symbol.
    Malformed,
    /// It has the syntax of a number, but no value here, for this reason.
    Unrepresentable(&'static str),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Exactness {
    Exact,
    Inexact,
    AsWritten,
}

impl Number {
    /// Parses a real number in R7RS syntax. A prefix such as `#x` overrides `radix`.
    pub fn parse(text: &str, radix: u32) -> Option<Self> {
        Self::parse_or_explain(text, radix).ok()
    }

    pub(crate) fn parse_or_explain(text: &str, radix: u32) -> Result<Self, Refusal> {
        let (text, radix, exactness) = split_prefixes(text, radix).ok_or(Refusal::Malformed)?;
        match parse_real(text, radix, exactness) {
            Err(Refusal::Malformed) if is_complex(text, radix) => {
                Err(Refusal::Unrepresentable("complex numbers are not supported"))
            }
            result => result,
        }
    }

    fn exact(fraction: RBig) -> Self {
        if fraction.denominator().is_one() {
            Self::Integer(fraction.into_parts().0)
        } else {
            Self::Rational(fraction)
        }
    }

    fn negated(self) -> Self {
        match self {
            Self::Integer(integer) => Self::Integer(-integer),
            Self::Rational(fraction) => Self::Rational(-fraction),
            Self::Real(real) => Self::Real(-real),
        }
    }
}

fn split_prefixes(mut text: &str, default_radix: u32) -> Option<(&str, u32, Exactness)> {
    let (mut radix, mut exactness) = (None, None);
    while let [b'#', letter, ..] = text.as_bytes() {
        let repeated = match letter.to_ascii_lowercase() {
            b'b' => radix.replace(2).is_some(),
            b'o' => radix.replace(8).is_some(),
            b'd' => radix.replace(10).is_some(),
            b'x' => radix.replace(16).is_some(),
            b'e' => exactness.replace(Exactness::Exact).is_some(),
            b'i' => exactness.replace(Exactness::Inexact).is_some(),
            _ => return None,
        };
        if repeated {
            return None;
        }
        text = &text[2..];
    }
    let radix = radix.unwrap_or(default_radix);
    (2..=36).contains(&radix).then_some((text, radix, exactness.unwrap_or(Exactness::AsWritten)))
}

fn parse_real(text: &str, radix: u32, exactness: Exactness) -> Result<Number, Refusal> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let is_signed = unsigned.len() < text.len();
    let special = [("inf.0", f64::INFINITY), ("nan.0", f64::NAN)]
        .into_iter()
        .find(|(name, _)| is_signed && unsigned.eq_ignore_ascii_case(name));
    let magnitude = match special {
        Some(_) if exactness == Exactness::Exact => {
            return Err(Refusal::Unrepresentable("it has no exact value"));
        }
        Some((_, real)) => Number::Real(real),
        None => parse_unsigned(unsigned, radix, exactness)?,
    };
    Ok(if text.starts_with('-') { magnitude.negated() } else { magnitude })
}

fn parse_unsigned(text: &str, radix: u32, exactness: Exactness) -> Result<Number, Refusal> {
    let fraction = match text.split_once('/') {
        Some((above, below)) => {
            let (above, below) = (parse_digits(above, radix)?, parse_digits(below, radix)?);
            if below.is_zero() {
                return Err(Refusal::Unrepresentable("its denominator is zero"));
            }
            RBig::from_parts(above.into(), below)
        }
        None => match parse_digits(text, radix) {
            Ok(integer) => integer.into(),
            Err(_) if radix == 10 => return parse_decimal(text, exactness),
            Err(refusal) => return Err(refusal),
        },
    };
    Ok(match exactness {
        Exactness::Inexact => Number::Real(fraction.to_f64().value()),
        _ => Number::exact(fraction),
    })
}

fn parse_digits(text: &str, radix: u32) -> Result<UBig, Refusal> {
    if !text.chars().all(|digit| digit.is_digit(radix)) {
        return Err(Refusal::Malformed);
    }
    UBig::from_str_radix(text, radix).map_err(|_| Refusal::Malformed)
}

fn parse_decimal(text: &str, exactness: Exactness) -> Result<Number, Refusal> {
    let is_marker = |letter: char| matches!(letter.to_ascii_lowercase(), 'e' | 's' | 'f' | 'd' | 'l');
    let is_digits = |digits: &str| digits.bytes().all(|digit| digit.is_ascii_digit());
    let (mantissa, exponent) = text.split_once(is_marker).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let exponent_digits = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
    let has_digits = !(whole.is_empty() && fraction.is_empty() || exponent_digits.is_empty());
    if !(has_digits && [whole, fraction, exponent_digits].into_iter().all(is_digits)) {
        return Err(Refusal::Malformed);
    }
    if exactness != Exactness::Exact {
        return format!("{mantissa}e{exponent}").parse().map(Number::Real).map_err(|_| Refusal::Malformed);
    }
    let exponent = exponent.parse::<i64>().ok().filter(|power| power.unsigned_abs() <= MAX_EXACT_EXPONENT);
    let exponent = exponent.ok_or(Refusal::Unrepresentable("its exponent is too large"))?;
    let exponent = exponent - fraction.len() as i64;
    let digits = parse_digits(&format!("{whole}{fraction}"), 10)?;
    let scale = UBig::from(10u8).pow(exponent.unsigned_abs() as usize);
    Ok(Number::exact(if exponent < 0 {
        RBig::from_parts(digits.into(), scale)
    } else {
        (digits * scale).into()
    }))
}

/// Whether `text` has the rectangular or polar syntax.
fn is_complex(text: &str, radix: u32) -> bool {
    let is_real = |part: &str| parse_real(part, radix, Exactness::AsWritten) != Err(Refusal::Malformed);
    if let Some((magnitude, angle)) = text.split_once('@') {
        return is_real(magnitude) && is_real(angle);
    }
    let Some(text) = text.strip_suffix(['i', 'I']) else { return false };
    // The imaginary part starts at the last sign, or at the one before if its exponent has a sign.
    text.rmatch_indices(['+', '-']).take(2).any(|(sign, _)| {
        let (real, imaginary) = text.split_at(sign);
        (real.is_empty() || is_real(real)) && (imaginary.len() == 1 || is_real(imaginary))
    })
}

impl fmt::Display for Number {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Integer(ref integer) => write!(out, "{integer}"),
            Self::Rational(ref fraction) => write!(out, "{fraction}"),
            Self::Real(real) if real.is_nan() => out.write_str("+nan.0"),
            Self::Real(real) if real.is_infinite() => {
                out.write_str(if real > 0.0 { "+inf.0" } else { "-inf.0" })
            }
            Self::Real(real) if real != 0.0 && !(1e-6..1e21).contains(&real.abs()) => write!(out, "{real:e}"),
            Self::Real(real) if real.fract() == 0.0 => write!(out, "{real}.0"),
            Self::Real(real) => write!(out, "{real}"),
        }
    }
}
