//! Lexical syntax, numbers, places, and the spellings that printers share with the reader.

use esh_front::*;

use crate::session::{check_refusals, read};

fn reread(text: &str) -> String {
    read(text).unwrap().iter().map(Syntax::to_string).collect::<Vec<_>>().join(" ")
}

fn datum(text: &str) -> Datum {
    read_datum(&mut text.chars(), &mut Forms).unwrap().unwrap().to_datum()
}

#[test]
fn lexical_syntax_reads_as_its_plain_form() {
    for (text, plain) in [
        ("[a (b . c) . (d)]", "(a (b . c) d)"),
        ("'a `(,b ,@c)", "(quote a) (quasiquote ((unquote b) (unquote-splicing c)))"),
        ("#true #F #(1 #u8(0 255)) #:key", "#t #f #(1 #u8(0 255)) #:key"),
        (r"#\a #\x #\x41 #\space #\( #\λ #\x1", r"#\a #\x #\A #\space #\( #\λ #\x1"),
        (r#""a\x3bb;\t\"" |a b\|| |plain|"#, r#""aλ\t\"" |a b\|| plain"#),
        ("\"a\\  \n   b\"", "\"ab\""),
        ("a ; one\n #| two #| three |# |# #;(four) #; #; 5 6 (b #;c) (d . #;e f #;g)", "a (b) (d . f)"),
        ("A #!fold-case B #\\SPACE |C| #!no-fold-case D", "A b #\\space C D"),
        ("#!/usr/bin/env esh\n1", "1"),
        ("#!fold-case A", "a"),
        ("\u{feff}\"a\r\nb\"\r\n", "\"a\\nb\""),
    ] {
        assert_eq!(reread(text), plain);
    }
}

#[test]
fn c_spellings_and_peculiar_names_are_symbols() {
    for name in [".field", ".a.b", "&out", "c:name", "ns::name", "+", "-", "...", "1+", "->x", "+inf", "-in"]
    {
        assert_eq!(datum(name), Datum::Symbol(name.into()));
        assert!(!needs_bars(name), "{name}");
    }
}

#[test]
fn every_symbol_and_string_reads_back() {
    for name in [
        "", ".", "1", "+i", "-1.5", "+nan.0", "1/0", "#a", "a b", "a|b", "'a", "a\\b", "[", "\0\u{85}",
        "\r\n",
    ] {
        for written in [Datum::Symbol(name.into()), Datum::String(name.into()), Datum::Keyword(name.into())] {
            assert_eq!(datum(&written.to_string()), written);
        }
    }
}

#[test]
fn numbers_print_in_their_shortest_form() {
    for (text, printed) in [
        ("+5 -0 123456789012345678901234567890", "5 0 123456789012345678901234567890"),
        ("6/4 -8/2 #x-Ff #b101/11 #o17 #d9", "3/2 -4 -255 5/3 15 9"),
        ("5. .5 -0.0 1e2 1E-2 1d3", "5.0 0.5 -0.0 100.0 0.01 1000.0"),
        ("1e20 1e21 1e-6 1.5e-7 5e-324", "100000000000000000000.0 1.0e+21 0.000001 1.5e-7 5.0e-324"),
        ("#e1.25 #e1e3 #e-12e-1 #i1/4 #x#i10 #i#x10 #i-0", "5/4 1000 -6/5 0.25 16.0 16.0 -0.0"),
        ("+inf.0 -INF.0 +nan.0 1e999999999999999999999 1e-99999999999", "+inf.0 -inf.0 +nan.0 +inf.0 0.0"),
    ] {
        assert_eq!(reread(text), printed);
    }
}

#[test]
fn parsing_honours_the_radix_and_refuses_the_rest() {
    assert_eq!(Number::parse("1e2", 16), Some(Number::Integer(0x1e2.into())));
    assert_eq!(Number::parse("#d10", 2), Some(Number::Integer(10.into())));
    for text in [
        "", "+", ".", "e1", "1e", "1_0", "1/", "1/-2", "1.5/2", "--1", "inf.0", "#x#x1", "#λ", "#x1.5", "1/0",
    ] {
        assert_eq!(Number::parse(text, 10), None, "{text}");
    }
    assert_eq!(Number::parse("1", 99), None);
}

#[test]
fn bad_text_is_refused_at_its_place() {
    check_refusals(&[
        ("(λ\n é]", "2:3: expected ) but found ]"),
        (")", "1:1: unexpected )"),
        ("(. a)", "1:2: unexpected dot"),
        ("(a . b c)", "1:8: only one datum may follow a dot"),
        ("(a . )", "1:1: a datum is missing"),
        ("#(a . b)", "1:1: a vector cannot have a dot"),
        ("#u8(1 256)", "1:7: a bytevector holds integers from 0 to 255, not 256"),
        (r"#\bogus", "1:1: unknown character"),
        (r"#\xd800", "1:1: unknown character"),
        (r#" "a\qb""#, r"1:4: unknown escape \q"),
        (r#""\x41" "#, r"1:2: \x needs"),
        ("(a #0#)", "1:4: no datum has the label #0="),
        ("#0=#1=#0#", "1:7: no datum has the label #0="),
        ("1+2/0i", "1:1: cannot read the number 1+2/0i: its denominator is zero"),
        ("#e1@2", "1:1: cannot read the number #e1@2: it has no exact value"),
        ("#e1e999999999", "1:1: cannot read the number #e1e999999999: its exponent is too large"),
        ("#e+inf.0", "1:1: cannot read the number #e+inf.0: it has no exact value"),
        (" #!eof", "1:2: unknown directive"),
        ("#<thing>", "1:1: unknown syntax"),
        ("a\0", "1:1: unexpected character #\\null"),
    ]);
}

#[test]
fn input_that_ends_inside_a_datum_is_incomplete() {
    for text in ["(a", "#(", "\"a", "\"a\\", "|a", "'", "(a .", "#;", "#| a", "#\\"] {
        assert_eq!(read(text).unwrap_err().kind, ErrorKind::Incomplete, "{text}");
    }
}

#[test]
fn invalid_utf8_is_refused_at_its_place() {
    let error = Source::from_bytes("file", None, b"\xef\xbb\xbfa\r\nb\xc3\xa9\xff".to_vec()).unwrap_err();
    assert_eq!(error.to_string(), "file:2:3: invalid UTF-8: unexpected byte #xff");
}

#[test]
fn reading_from_a_port_takes_nothing_past_the_datum() {
    for (text, rest) in [("(a) b", " b"), ("a b", " b"), ("\"a\"b", "b"), ("12)", ")"), ("#\\a(", "(")] {
        let mut input = text.chars();
        read_datum(&mut input, &mut Forms).unwrap();
        assert_eq!(input.as_str(), rest);
    }
    assert!(read_datum(&mut " ; only a comment".chars(), &mut Forms).unwrap().is_none());
}
