//! Numbers and their written form. What a number displays as parses back to the same number.

use std::fmt;

use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;
use serde::{Deserialize, Serialize};

/// The largest power of ten in an exact literal. Past it, a few bytes of input would ask for minutes
/// of multiplication.
const MAX_EXACT_EXPONENT: u64 = 100_000;

/// A number.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Number {
    /// An exact integer.
    Integer(IBig),
    /// An exact fraction whose denominator is not 1.
    Rational(RBig),
    /// An inexact real number.
    Real(f64),
    /// A real and an imaginary part, both exact or both inexact. The second is not an exact zero.
    Complex(Box<[Number; 2]>),
}

/// Why text is not a [`Number`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Refusal {
    /// It does not have the syntax of a number, so it may be a symbol.
    Malformed,
    /// It has the syntax of a number, but no value here, for this reason.
    Unrepresentable(&'static str),
}

const NO_EXACT_VALUE: Refusal = Refusal::Unrepresentable("it has no exact value");

#[derive(Clone, Copy, PartialEq, Eq)]
enum Exactness {
    Exact,
    Inexact,
    AsWritten,
}

impl Number {
    /// Parses a number in R7RS syntax. A prefix such as `#x` overrides `radix`.
    pub fn parse(text: &str, radix: u32) -> Option<Self> {
        Self::parse_or_explain(text, radix).ok()
    }

    pub(crate) fn parse_or_explain(text: &str, radix: u32) -> Result<Self, Refusal> {
        let (text, radix, exactness) = split_prefixes(text, radix).ok_or(Refusal::Malformed)?;
        match parse_real(text, radix, exactness) {
            Err(Refusal::Malformed) => parse_complex(text, radix, exactness),
            result => result,
        }
    }

    /// The number with these real numbers as its parts.
    pub fn rectangular(real: Self, imaginary: Self) -> Self {
        match [real, imaginary] {
            [real, imaginary] if imaginary.is_exact_zero() => real,
            parts if parts.iter().any(|part| matches!(part, Self::Real(_))) => {
                Self::Complex(Box::new(parts.map(|part| Self::Real(part.to_real().unwrap_or(f64::NAN)))))
            }
            parts => Self::Complex(Box::new(parts)),
        }
    }

    /// The number at this distance from zero and this angle, which are real.
    pub fn polar(magnitude: Self, angle: Self) -> Self {
        match magnitude.to_real().zip(angle.to_real()) {
            Some((length, radians)) if !magnitude.is_exact_zero() && !angle.is_exact_zero() => {
                Self::rectangular(Self::Real(length * radians.cos()), Self::Real(length * radians.sin()))
            }
            _ => magnitude,
        }
    }

    /// The nearest double, unless the number is not real.
    pub fn to_real(&self) -> Option<f64> {
        match self {
            Self::Integer(integer) => Some(integer.to_f64().value()),
            Self::Rational(fraction) => Some(fraction.to_f64().value()),
            Self::Real(real) => Some(*real),
            Self::Complex(_) => None,
        }
    }

    fn is_exact_zero(&self) -> bool {
        matches!(self, Self::Integer(integer) if integer.is_zero())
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
            Self::Complex(parts) => Self::Complex(Box::new(parts.map(Self::negated))),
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
        Some(_) if exactness == Exactness::Exact => return Err(NO_EXACT_VALUE),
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

/// Parses the rectangular or the polar syntax.
fn parse_complex(text: &str, radix: u32, exactness: Exactness) -> Result<Number, Refusal> {
    // Text is a symbol if either part is malformed, whatever is wrong with the other.
    let both =
        |first: &str, second: &str| match [first, second].map(|part| parse_real(part, radix, exactness)) {
            [Err(Refusal::Malformed), _] | [_, Err(Refusal::Malformed)] => Err(Refusal::Malformed),
            [first, second] => Ok((first?, second?)),
        };
    if let Some((magnitude, angle)) = text.split_once('@') {
        let (magnitude, angle) = both(magnitude, angle)?;
        return match Number::polar(magnitude, angle) {
            Number::Complex(_) if exactness == Exactness::Exact => Err(NO_EXACT_VALUE),
            number => Ok(number),
        };
    }
    let text = text.strip_suffix(['i', 'I']).ok_or(Refusal::Malformed)?;
    // The imaginary part starts at the last sign, or at the one before if its exponent has a sign.
    let mut attempts = text.rmatch_indices(['+', '-']).take(2).map(|(sign, _)| {
        let (real, imaginary) = text.split_at(sign);
        let imaginary = if imaginary.len() == 1 { &format!("{imaginary}1") } else { imaginary };
        both(if real.is_empty() { "0" } else { real }, imaginary)
    });
    let parts = attempts.find(|parts| *parts != Err(Refusal::Malformed)).unwrap_or(Err(Refusal::Malformed));
    parts.map(|(real, imaginary)| Number::rectangular(real, imaginary))
}

/// A number in the rectangular syntax, from the texts of its parts.
pub fn rectangular_text(real: &str, imaginary: &str) -> String {
    let sign = if imaginary.starts_with(['+', '-']) { "" } else { "+" };
    let imaginary = if matches!(imaginary, "1" | "-1") { imaginary.trim_end_matches('1') } else { imaginary };
    format!("{}{sign}{imaginary}i", if real == "0" { "" } else { real })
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
            Self::Real(real) if real != 0.0 && !(1e-6..1e21).contains(&real.abs()) => {
                // R7RS wants a decimal point, and the exponent has its sign as in C.
                let text = format!("{real:e}");
                let (digits, exponent) = text.split_once('e').ok_or(fmt::Error)?;
                let (point, sign) =
                    (if digits.contains('.') { "" } else { ".0" }, if real.abs() < 1.0 { "" } else { "+" });
                write!(out, "{digits}{point}e{sign}{exponent}")
            }
            Self::Real(real) if real.fract() == 0.0 => write!(out, "{real}.0"),
            Self::Real(real) => write!(out, "{real}"),
            Self::Complex(ref parts) => {
                out.write_str(&rectangular_text(&parts[0].to_string(), &parts[1].to_string()))
            }
        }
    }
}
