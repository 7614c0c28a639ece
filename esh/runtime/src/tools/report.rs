//! The text that tells a person of an error: the message, the source with a caret, hints and a backtrace.

use std::fmt::Write;
use std::io::IsTerminal;

use annotate_snippets::renderer::{AnsiColor, Style};
use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use esh_front::Span;

use super::{Frame, Symbols};

/// What there is to say of an error.
pub struct Report<'a> {
    pub message: &'a str,
    pub span: Option<&'a Span>,
    /// What might cure it.
    pub hints: &'a [String],
    pub frames: &'a [Frame],
    /// Whether the last frame is the outermost.
    pub frames_are_complete: bool,
}

/// Whether text for `stream` is to be coloured: on a terminal that can, unless `NO_COLOR` is set.
pub fn wants_colour(stream: &impl IsTerminal) -> bool {
    let variable = |name| std::env::var_os(name).unwrap_or_default();
    stream.is_terminal() && variable("NO_COLOR").is_empty() && variable("TERM") != "dumb"
}

impl Report<'_> {
    /// The place and the first line of `span`, with a mark under it.
    pub fn excerpt(span: &Span, is_error: bool, is_coloured: bool) -> String {
        let (text, start) = (span.source.text(), span.start as usize);
        let end =
            text[start..span.end as usize].find('\n').map_or(span.end as usize, |length| start + length);
        let snippet = Snippet::source(text)
            .path(span.source.name())
            .annotation(AnnotationKind::Primary.span(start..end));
        let renderer = if is_coloured { Renderer::styled() } else { Renderer::plain() };
        renderer
            .render(&[Group::with_level(if is_error { Level::ERROR } else { Level::NOTE }).element(snippet)])
    }

    /// All of it, without a line feed at the end.
    pub fn render(&self, is_coloured: bool) -> String {
        let style = |colour: AnsiColor| if is_coloured { colour.on_default().bold() } else { Style::new() };
        let (alarm, help) = (style(AnsiColor::BrightRed), style(AnsiColor::BrightCyan));
        let mut text = format!("{alarm}error{alarm:#}: {}", self.message);
        text.extend(self.span.map(|span| format!("\n{}", Self::excerpt(span, true, is_coloured))));
        text.extend(self.hints.iter().map(|hint| format!("\n{help}help{help:#}: {hint}")));
        if !self.frames.is_empty() {
            text += "\nbacktrace:";
        }
        let mut symbols = Symbols::default();
        for frame in self.frames {
            text.extend(symbols.describe(&frame.c_frames).iter().map(|line| format!("\n  {line}")));
            text.extend(frame.host_function.iter().map(|name| format!("\n  the host's function {name}")));
            let _ = write!(text, "\n  {}", frame.span);
            text.extend(frame.procedure.iter().map(|name| format!(" in {name}")));
            let _ = match (frame.repeats, frame.cycle) {
                (1, _) => Ok(()),
                (repeats, 1) => write!(text, " ({repeats} times)"),
                (repeats, cycle) => write!(text, "\n  (those {cycle} calls, {repeats} times)"),
            };
            text.extend(frame.precedes_gap.then_some("\n  ..."));
        }
        text + if self.frames_are_complete { "" } else { "\n  ..." }
    }
}
