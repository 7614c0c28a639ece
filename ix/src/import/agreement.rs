//! Has `cc` confirm what clang read, where a header may have told the two apart.
//!
//! Each fact is a *claim*: a constant for `cc` to compile, and the bytes that it must have. A constant, function or
//! variable that fails one is left out. A type or an enumerator is part of too much else, so it fails the import.

#![allow(non_upper_case_globals, reason = "libclang's constants keep their C names")]

use std::collections::{HashMap, HashSet};

use clang_sys::*;
use esh_glue::{Contents, Entity, Literal};
use object::{Object, ObjectSection, ObjectSymbol};

use super::clang::{ClangType, Cursor};
use super::compile::Compiler;
use super::macros::tokens;
use super::platform::UsersFiles;
use super::skip::Skip;
use super::template::fill;
use super::watch::Watch;
use super::{source, types};
use crate::Error;
use crate::importer::COMPILER;

const TEMPLATE: &str = include_str!("claim.c");
const FOLD: &str = include_str!("fold.c");

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Constant,
    /// A function or a variable.
    Symbol,
    /// A type or an enumerator.
    Type,
}

/// A name and its claims. If the first does not compile, `cc` has no such name.
struct Subject {
    name: String,
    kind: Kind,
    claims: Vec<Claim>,
    /// The identifiers in them that no macro may replace.
    words: Vec<String>,
    /// What is true of a constant. It stands in for the claims if no initializer can hold that, as with `(1, 2)`.
    condition: String,
    /// Whether it does. The optimizer then has to drop a call that is made if it is false.
    is_folded: bool,
}

struct Claim {
    ty: String,
    value: String,
    bytes: Vec<u8>,
}

/// Checks what the user's headers among `cursors` declare, and the constants that `contents` has from them.
pub fn check(
    compiler: &Compiler,
    cursors: &[Cursor],
    contents: &mut Contents,
    watch: &mut Watch,
) -> Result<(), Error> {
    let mut users_files = UsersFiles::default();
    let is_own: Vec<_> = contents.files.iter().map(|file| users_files.contains(file)).collect();
    // The constants come first, while all macros are defined.
    let mut subjects: Vec<_> = (contents.declarations.iter())
        .filter(|declaration| declaration.origin.is_some_and(|(file, _)| is_own[file as usize]))
        .filter_map(|declaration| match &declaration.entity {
            Entity::Constant { value, .. } => Some(Subject::constant(&declaration.name, value)),
            _ => None,
        })
        .collect();
    for &cursor in cursors {
        if cursor.location().is_some_and(|at| !source::is_generated(&at) && users_files.contains(&at.file)) {
            add_subjects(cursor, &mut subjects, &mut users_files);
        }
    }
    let mut disputed = HashSet::new();
    for subject in refuted(subjects, compiler, watch) {
        if subject.kind == Kind::Type {
            return Err(Error::Disputed(subject.name));
        }
        disputed.insert(subject.name);
    }
    for declaration in contents.declarations.iter_mut().filter(|own| disputed.contains(&own.name)) {
        let callable = match &declaration.entity {
            Entity::Compiled(wrapper) => contents.types[wrapper.ty.0 as usize].is_function(),
            entity => matches!(entity, Entity::Function { .. }),
        };
        declaration.entity = Entity::Skipped { reason: Skip::Disputed.to_string(), callable };
    }
    Ok(())
}

/// The subjects that `cc` does not agree on. If it cannot read the headers at all, it has no opinion.
fn refuted(subjects: Vec<Subject>, compiler: &Compiler, watch: &mut Watch) -> Vec<Subject> {
    let (mut refuted, mut numbered) = (Vec::new(), Vec::from_iter(subjects.into_iter().enumerate()));
    let image = loop {
        let text: String = numbered.iter().map(|(number, subject)| subject.text(*number)).collect();
        let mut options = vec!["-c", "-fno-lto"];
        if numbered.iter().any(|(_, subject)| subject.is_folded) {
            options.extend(["-O1", "-U__OPTIMIZE__"]);
        }
        let failure = match compiler.translate(&text, &options) {
            Ok(image) => break image,
            Err(failure) => failure,
        };
        failure.note(COMPILER, watch);
        let blamed: Vec<_> =
            numbered.extract_if(.., |(number, _)| failure.mentions(&format!("<claim {number}_"))).collect();
        if blamed.is_empty() {
            return refuted;
        }
        for (number, subject) in blamed {
            let is_lacking = failure.mentions(&format!("<claim {number}_0>"));
            match subject.kind {
                Kind::Constant if !subject.is_folded => {
                    numbered.push((number, Subject { is_folded: true, ..subject }))
                }
                kind => refuted.extend((!is_lacking || kind == Kind::Constant).then_some(subject)),
            }
        }
        numbered.sort_by_key(|&(number, _)| number);
    };
    let Ok(file) = object::File::parse(&*image) else { return refuted };
    let values: HashMap<_, _> = (file.symbols())
        .filter_map(|symbol| {
            let section = file.section_by_index(symbol.section_index()?).ok()?;
            Some((symbol.name().ok()?, section.data_range(symbol.address(), symbol.size()).ok()??))
        })
        .collect();
    let is_wrong = |(number, subject): &(usize, Subject)| {
        if subject.is_folded {
            return file.symbol_by_name(&format!("__ix_refuted_{number}")).is_some();
        }
        (subject.claims.iter().enumerate()).any(|(position, claim)| {
            values.get(format!("__ix_claim_{number}_{position}").as_str()) != Some(&&claim.bytes[..])
        })
    };
    refuted.extend(numbered.into_iter().filter(is_wrong).map(|(_, subject)| subject));
    refuted
}

/// Adds what `cursor` declares, and the tags and enumerators inside it.
fn add_subjects(cursor: Cursor, subjects: &mut Vec<Subject>, files: &mut UsersFiles) {
    let (name, ty) = (cursor.name(), cursor.ty());
    match cursor.kind() {
        CXCursor_FunctionDecl if ty.canonical().kind() == CXType_FunctionProto => {
            let mut parameters: Vec<_> = cursor.parameters().iter().map(|own| own.ty().spelling()).collect();
            parameters.extend(ty.is_variadic().then(|| "...".to_owned()));
            let signature = format!("__typeof__({})({})", ty.result().spelling(), parameters.join(", "));
            let mut subject = Subject::new(name, Kind::Symbol);
            subject.claim(format!("__builtin_types_compatible_p(__typeof__({}), {signature})", subject.name));
            subjects.push(subject);
        }
        CXCursor_VarDecl => subjects.extend(Subject::object(name, Kind::Symbol, ty, files)),
        CXCursor_TypedefDecl => subjects.extend(Subject::object(name, Kind::Type, ty, files)),
        CXCursor_EnumConstantDecl => {
            let value = Literal::Integer(types::enumerator_value(cursor));
            subjects.push(Subject {
                claims: Subject::constant(&name, &value).claims,
                ..Subject::new(name, Kind::Type)
            });
        }
        CXCursor_StructDecl | CXCursor_UnionDecl | CXCursor_EnumDecl if cursor.is_definition() => {
            subjects.extend(
                types::tagged_name(cursor).and_then(|name| Subject::object(name, Kind::Type, ty, files)),
            );
            cursor.children().into_iter().for_each(|inner| add_subjects(inner, subjects, files));
        }
        _ => {}
    }
}

impl Subject {
    fn new(name: String, kind: Kind) -> Subject {
        let words = Vec::from_iter(name.rsplit(' ').next().map(String::from));
        Subject { name, kind, claims: Vec::new(), words, condition: String::new(), is_folded: false }
    }

    fn constant(name: &str, value: &Literal) -> Subject {
        let claim =
            |ty: &str, value: String, bytes: &[u8]| Claim { ty: ty.into(), value, bytes: bytes.into() };
        let mut subject = Subject { words: Vec::new(), ..Subject::new(name.into(), Kind::Constant) };
        subject.claims.push(match value {
            Literal::Integer(integer) => {
                claim("unsigned long", format!("(unsigned long)({name})"), &(*integer as u64).to_le_bytes())
            }
            Literal::Real(real) => claim("double", name.into(), &real.to_le_bytes()),
            Literal::LongDouble(_, bits) => claim("long double", name.into(), &bits.to_le_bytes()),
            Literal::String(bytes) => claim("char[]", name.into(), &[bytes, &[0][..]].concat()),
        });
        subject.condition = match value {
            Literal::Integer(integer) => {
                let sign = format!("(({name}) > 0) == {}", u8::from(*integer > 0));
                subject.claim(sign.clone());
                format!("(unsigned long)({name}) == {}UL && {sign}", *integer as u64)
            }
            Literal::Real(real) | Literal::LongDouble(real, _) => {
                format!(
                    "(union {{ double __ix_real; unsigned long __ix_bits; }}){{ {name} }}.__ix_bits == {}UL",
                    real.to_bits()
                )
            }
            Literal::String(bytes) => format!("sizeof({name}) == {}", bytes.len() + 1),
        };
        subject
    }

    /// A type or a variable, if it is complete.
    fn object(name: String, kind: Kind, ty: ClangType, files: &mut UsersFiles) -> Option<Subject> {
        let (size, alignment, root) = (ty.size()?, ty.alignment()?, format!("__typeof__({name})"));
        let mut subject = Subject::new(name, kind);
        subject.claim(format!("sizeof({root}) == {size}"));
        if kind == Kind::Type
            && !matches!(ty.canonical().kind(), CXType_FunctionProto | CXType_FunctionNoProto)
        {
            subject.claim(format!("__alignof__({root}) == {alignment}"));
        }
        subject.claim_parts(&Part { root: &root, size, path: "", offset_bits: 0 }, ty, files);
        Some(subject)
    }

    fn claim(&mut self, condition: String) {
        self.claims.push(Claim { ty: "char".into(), value: condition, bytes: vec![1] });
    }

    /// Claims what `part`, of type `ty`, consists of. A record with a tag is a subject by itself.
    fn claim_parts(&mut self, part: &Part, ty: ClangType, files: &mut UsersFiles) {
        let (ty, record) = (ty.canonical(), ty.canonical().declaration());
        match ty.kind() {
            CXType_ConstantArray if ty.length() > Some(0) => {
                self.claim_parts(&Part { path: &format!("{}[0]", part.path), ..*part }, ty.element(), files);
            }
            CXType_Record
                if types::tagged_name(record).is_none_or(|name| name == self.name)
                    && record.location().is_some_and(|at| files.contains(&at.file)) =>
            {
                ty.fields().into_iter().for_each(|field| self.claim_field(part, field, files));
            }
            // This tells signs apart, and integers and each kind of real.
            _ if types::scalar(ty).is_some() => {
                self.claim(format!("(__typeof__({}))-1 / 3 == ({})-1 / 3", part.place(), ty.spelling()));
            }
            _ => {}
        }
    }

    fn claim_field(&mut self, record: &Part, field: Cursor, files: &mut UsersFiles) {
        let (name, offset_bits) =
            (field.name(), record.offset_bits + field.offset_bits().unwrap_or_default());
        if !tokens::is_word(&name) {
            if field.width_bits().is_none() {
                self.claim_parts(&Part { offset_bits, ..*record }, field.ty(), files);
            }
            return;
        }
        let part = Part { path: &format!("{}.{name}", record.path), offset_bits, ..*record };
        self.words.push(name);
        if let Some(width) = field.width_bits() {
            let mut bytes = vec![0; part.size as usize];
            (offset_bits..).take(width as usize).for_each(|bit| bytes[bit as usize / 8] |= 1 << (bit % 8));
            return self.claims.push(Claim {
                ty: part.root.into(),
                value: format!("{{ {} = -1 }}", part.path),
                bytes,
            });
        }
        self.claim(format!("(unsigned long)&{} == {}", part.place(), offset_bits / 8));
        if let Some(size) = field.ty().size() {
            self.claim(format!("sizeof {} == {size}", part.place()));
            self.claim_parts(&part, field.ty(), files);
        }
    }

    fn text(&self, number: usize) -> String {
        if self.is_folded {
            let (label, number) = (format!("{number}_0"), number.to_string());
            return fill(FOLD, &[("label", &label), ("number", &number), ("condition", &self.condition)]);
        }
        let claims = self.claims.iter().enumerate().map(|(position, Claim { ty, value, .. })| {
            fill(TEMPLATE, &[("label", &format!("{number}_{position}")), ("type", ty), ("value", value)])
        });
        self.words.iter().map(|word| format!("#undef {word}\n")).chain(claims).collect()
    }
}

/// Something within an object of the type `root`, which has `size` bytes.
#[derive(Clone, Copy)]
struct Part<'a> {
    root: &'a str,
    size: u64,
    /// Its designators, as in `.a[0].b`.
    path: &'a str,
    offset_bits: u64,
}

impl Part<'_> {
    /// It as an expression, in an object at address 0.
    fn place(&self) -> String {
        format!("(*({} *)0){}", self.root, self.path)
    }
}
