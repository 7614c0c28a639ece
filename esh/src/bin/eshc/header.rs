//! The C header that declares a file's exported functions.

use std::path::Path;

use esh_front::HeaderRequest;
use esh_front::unit::CExport;
use esh_glue::words;

use crate::libc_headers::LibcHeaders;
use crate::text_at;

/// How a header says that it may be replaced.
const SIGNATURE: &str = "Written by eshc. */";

/// Whether the file at `path` is something else than a header that `eshc` wrote.
pub fn is_foreign(path: &Path) -> bool {
    text_at(path).is_some_and(|text| !text.lines().next().is_some_and(|first| first.ends_with(SIGNATURE)))
}

/// The header at `path` for `exports`, which `source` defines.
pub fn text(exports: &[CExport], libc: &LibcHeaders, source: &Path, path: &Path) -> String {
    let mut preamble = Vec::new();
    for export in exports {
        let own: Vec<_> = words(&export.ty).collect();
        let tags = own.windows(2).filter(|pair| matches!(pair[0], "struct" | "union" | "enum"));
        let tags = Vec::from_iter(tags.map(|pair| pair.join(" ")));
        // A pointer needs no definition, and the caller may have a `struct entry` of its own.
        let is_pointee = |tag: &str| {
            let mut rests = export.ty.split(tag).skip(1).peekable();
            rests.peek().is_some() && rests.all(|rest| rest.trim_start().starts_with('*'))
        };
        let defined =
            tags.iter().map(String::as_str).filter(|tag| tag.starts_with("enum ") || !is_pointee(tag));
        let names = own.iter().copied().chain(defined);
        preamble.extend(
            names.flat_map(|name| libc.needed_for(name)).map(|header| format!("#include <{header}>")),
        );
        preamble.extend(export.headers.iter().filter_map(|request| inclusion(request, path)));
        preamble.extend(tags.iter().filter(|tag| !tag.starts_with("enum ")).map(|tag| format!("{tag};")));
    }
    let mut seen = std::collections::HashSet::new();
    let lines: String =
        preamble.iter().filter(|line| seen.insert(*line)).map(|line| format!("{line}\n")).collect();
    let name =
        |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().replace(char::is_control, " ");
    format!(
        include_str!("header.h"),
        source = name(source),
        guard = format!(
            "ESHC_{}",
            name(path).to_ascii_uppercase().replace(|letter: char| !letter.is_ascii_alphanumeric(), "_")
        ),
        preamble = if lines.is_empty() { lines } else { format!("\n{lines}") },
        declarations = String::from_iter(exports.iter().map(|export| format!("{};\n", export.declaration))),
    )
}

/// What brings the types of a `c-include` or `c-inline` into the header at `path`. Text that defines a function or
/// a variable cannot be repeated, and C++ cannot be read by C.
fn inclusion(request: &HeaderRequest, path: &Path) -> Option<String> {
    let HeaderRequest { header, base, is_text, flags, .. } = request;
    let local = base.clone().unwrap_or_default().join(header);
    if flags.iter().any(|flag| flag == "-xc++") {
        None
    } else if *is_text {
        let mut outside_braces = header.split('}').map(|piece| piece.split('{').next().unwrap_or(piece));
        (!outside_braces.any(|piece| piece.trim_end().ends_with(')') || piece.contains('=')))
            .then(|| header.trim().to_owned())
    } else if let Ok(local) = local.canonicalize() {
        let folder = path.with_file_name(".").canonicalize().unwrap_or_default();
        let common = folder.ancestors().position(|ancestor| local.starts_with(ancestor)).unwrap_or(0);
        let rest = folder
            .ancestors()
            .nth(common)
            .and_then(|ancestor| local.strip_prefix(ancestor).ok())
            .unwrap_or(&local);
        Some(format!("#include \"{}{}\"", "../".repeat(common), rest.display()))
    } else {
        Some(format!("#include <{header}>"))
    }
}
