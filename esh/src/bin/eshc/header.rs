//! The C header that declares a file's exported functions.

use std::fs;
use std::path::Path;

use esh_front::HeaderRequest;
use esh_front::unit::CExport;

/// How a header says that it may be replaced.
const SIGNATURE: &str = "Written by eshc. */";

/// The standard headers, each with the names of its types. A script sees those without including anything.
const STANDARD_TYPES: [(&str, &[&str]); 9] = [
    ("complex.h", &["complex"]),
    ("pthread.h", &["pthread_t", "pthread_mutex_t", "pthread_cond_t", "pthread_attr_t"]),
    ("signal.h", &["sigset_t", "siginfo_t", "sig_atomic_t"]),
    ("stdarg.h", &["va_list"]),
    ("stdbool.h", &["bool"]),
    ("stddef.h", &["size_t", "ptrdiff_t", "wchar_t"]),
    ("stdio.h", &["FILE", "fpos_t"]),
    ("stdlib.h", &["div_t", "ldiv_t", "lldiv_t"]),
    ("time.h", &["time_t", "clock_t", "tm", "timespec"]),
];

fn standard_header(word: &str) -> Option<&'static str> {
    let listed = STANDARD_TYPES.iter().find(|(_, names)| names.contains(&word)).map(|&(header, _)| header);
    let is_integer = word.starts_with("int") || word.starts_with("uint");
    listed.or(word.ends_with("_t").then_some(if is_integer { "stdint.h" } else { "sys/types.h" }))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_')
        .filter(|word| !word.is_empty())
}

/// Whether the file at `path` is something else than a header that `eshc` wrote.
pub fn is_foreign(path: &Path) -> bool {
    fs::read(path).is_ok_and(|bytes| {
        !String::from_utf8_lossy(&bytes).lines().next().is_some_and(|first| first.ends_with(SIGNATURE))
    })
}

/// The header at `path` for `exports`, which `source` defines.
pub fn text(exports: &[CExport], source: &Path, path: &Path) -> String {
    let mut preamble = Vec::new();
    for export in exports {
        let own: Vec<_> = words(&export.ty).collect();
        preamble.extend(
            own.iter().filter_map(|word| standard_header(word)).map(|header| format!("#include <{header}>")),
        );
        preamble.extend(export.headers.iter().filter_map(|request| inclusion(request, path)));
        let tags = own.windows(2).filter(|pair| matches!(pair[0], "struct" | "union"));
        preamble.extend(tags.map(|pair| format!("{} {};", pair[0], pair[1])));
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
