//! The source of procedures and macros: a user's from where it was read, and a built-in's from the libraries' files.

use std::ptr;

use esh_front::bytecode::Procedure;
use esh_front::{Reader, Source, Span, Syntax};
use esh_macros::primitive;

use super::lay_out;
use crate::object::Closure;
use crate::printer::Style;
use crate::{Result, Thread, Value};

/// How wide `pp` lets a line be.
const WIDTH: usize = 100;

/// A form as it was written.
pub struct Written {
    pub form: Syntax,
    /// Its text, as far to the left as it goes.
    pub text: String,
    /// The comment on the lines just above it, without the semicolons.
    pub comment: String,
}

impl Written {
    /// The form at `span`.
    pub fn at(span: &Span) -> Option<Self> {
        Self::starting(span.source.text(), span.start as usize)
    }

    fn starting(file: &str, start: usize) -> Option<Self> {
        let form = Reader::new(Source::new("", None, &file[start..])).next_form().ok()??;
        let (above, margin) = file[..start].rsplit_once('\n').unwrap_or(("", &file[..start]));
        let original = &file[start..][..form.span()?.end as usize];
        let lines = original
            .lines()
            .map(|line| &line[line.bytes().take(margin.len()).take_while(|&byte| byte == b' ').count()..]);
        let comments = above.lines().rev().map(str::trim).take_while(|line| line.starts_with(';'));
        let mut comments: Vec<_> = comments.map(|line| line.trim_start_matches(';').trim()).collect();
        comments.reverse();
        // `lines` hides an empty last line, which parts a comment from what follows.
        let is_adjacent = margin.trim().is_empty() && !above.ends_with('\n');
        let comment = if is_adjacent { comments.join("\n") } else { String::new() };
        let moved = lines.collect::<Vec<_>>().join("\n");
        // The spaces that start a line may be part of a string.
        let is_same =
            Reader::new(Source::new("", None, &moved)).next_form().ok()??.to_string() == form.to_string();
        Some(Self { form, text: if is_same { moved } else { original.to_owned() }, comment })
    }

    /// The definition of `name` in the built-in libraries.
    pub fn built_in(name: &str) -> Option<Self> {
        let heads =
            ["define (", "define ", "define* (", "define-syntax "].map(|head| format!("\n({head}{name}"));
        let sources = esh_library::SOURCES;
        let ends_there =
            |&(start, head): &(usize, &str)| sources[start + head.len()..].starts_with([' ', ')', '\n']);
        let (start, _) =
            heads.iter().filter_map(|head| sources.match_indices(head.as_str()).find(ends_there)).min()?;
        Self::starting(sources, start + 1)
    }
}

impl Thread {
    /// The form that made `procedure`. One that has no source may be a built-in, or have come from `eval`.
    pub fn written(&self, procedure: &Procedure) -> Option<Written> {
        if let Some(span) = &procedure.source {
            return Written::at(span);
        }
        let (name, runtime) = (procedure.name.as_ref()?.as_str(), self.runtime());
        let variables = runtime.expander.lock().built_in_variables(name);
        let mut closures = variables.iter().filter_map(|variable| runtime.globals.get(variable).value().to());
        let is_built_in = closures.any(|closure: Closure| ptr::eq(&*closure.template().procedure, procedure));
        is_built_in.then(|| Written::built_in(name))?
    }
}

/// What `pp` prints: the source of a compound procedure, or else the object, in lines.
#[primitive("%pretty-text")]
fn pretty_text(thread: &mut Thread, object: Value) -> Result<String> {
    match object.to().and_then(|closure: Closure| thread.written(&closure.template().procedure)) {
        Some(written) => Ok(written.text),
        None => Ok(lay_out(&thread.printed(object, Style::Write)?, 0, WIDTH)),
    }
}
