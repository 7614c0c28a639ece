//! The doc comments of macros, which clang attaches only to declarations.

use std::collections::HashMap;
use std::fs;

use crate::import::clang::Location;

/// The lines of the headers that have been read so far.
#[derive(Default)]
pub struct Comments(HashMap<String, Vec<String>>);

impl Comments {
    /// The text of the `/** */` or `///` comment that ends on the line before `definition`.
    pub fn before(&mut self, definition: &Location) -> Option<String> {
        let lines = self.0.entry(definition.file.clone()).or_insert_with_key(|file| {
            let bytes = fs::read(file).unwrap_or_default();
            String::from_utf8_lossy(&bytes).lines().map(|line| line.trim().to_owned()).collect()
        });
        let above = lines.get(..(definition.line as usize).checked_sub(1)?)?;
        let start = if above.last()?.ends_with("*/") {
            above
                .iter()
                .rposition(|line| line.contains("/*"))
                .filter(|&start| above[start].starts_with("/**"))?
        } else {
            above.iter().rposition(|line| !line.starts_with("///")).map_or(0, |other| other + 1)
        };
        let bare = above[start..].iter().map(|line| {
            let line = line.strip_suffix("*/").unwrap_or(line).trim_start_matches(['/', '*']);
            line.strip_prefix(' ').unwrap_or(line)
        });
        // One that starts with `<` is about what stands before it.
        Some(bare.collect::<Vec<_>>().join("\n").trim().to_owned())
            .filter(|text| !text.is_empty() && !text.starts_with('<'))
    }
}
