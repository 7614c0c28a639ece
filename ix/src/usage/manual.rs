//! A help as a manual page.

use super::{Entry, Usage};

const PROGRAMS: [&str; 3] = ["esh", "eshc", "ix"];
/// The sections that a manual page has names of its own for. The others are about options.
const TITLES: [(&str, &str); 4] = [
    ("Usage", "SYNOPSIS"),
    ("Environment", "ENVIRONMENT"),
    ("Exit status", "EXIT STATUS"),
    ("Examples", "EXAMPLES"),
];

/// `text` as a line that roff prints as it is.
fn literal(text: &str) -> String {
    format!(
        "\\&{}",
        text.replace('\\', "\\e").replace('-', "\\-").replace('\'', "\\(aq").replace('`', "\\(ga")
    )
}

impl Usage<'_> {
    pub(super) fn manual(&self) -> String {
        let (program, summary) = (self.program, self.summary.join(" "));
        let first_sentence =
            summary.split_once(". ").map_or(summary.trim_end_matches('.'), |(first, _)| first);
        let mut lines = vec![
            format!(".TH {} 1 \"\" \"esh {}\"", program.to_uppercase(), env!("CARGO_PKG_VERSION")),
            format!(".SH NAME\n{program} \\- {}", literal(first_sentence)),
        ];
        let mut has_options = false;
        for (title, entries) in &self.sections {
            match TITLES.iter().find(|(own, _)| own == title) {
                Some((_, heading)) => lines.push(format!(".SH {heading}")),
                None if std::mem::replace(&mut has_options, true) => {
                    lines.push(format!(".SS {}", literal(title)))
                }
                None => lines.push(format!(".SH DESCRIPTION\n{}\n.SH OPTIONS", literal(&summary))),
            }
            let item = |Entry { term, meaning }: &Entry| {
                format!(".TP\n\\fB{}\\fR\n{}", literal(term), literal(meaning))
            };
            lines.extend(entries.iter().map(item));
        }
        let others =
            PROGRAMS.iter().filter(|other| **other != program).map(|other| format!("\\fB{other}\\fR(1)"));
        lines.push(format!(".SH SEE ALSO\n{}\n", others.collect::<Vec<_>>().join(", ")));
        lines.join("\n")
    }
}
