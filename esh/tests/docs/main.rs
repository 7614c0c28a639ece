//! Runs the code blocks of the README and the manual, and follows their links.
//!
//! A page's blocks run in order in one scratch folder, which has a copy of `examples/`, with esh's programs on
//! `PATH`. The words after a block's language say more:
//!
//! ```text
//! scheme            a script of its own; a top-level form before `; => TEXT` must write as TEXT
//! scheme continued  a script that starts with the one before
//! sh                run by `sh -e`
//! sh manual         builds or installs, so only its syntax is checked
//! ... fails         must exit with a failure
//! ... file=NAME     saved for a later block
//! text output       what the block before printed, standard error last; `...` matches anything
//! text              not code
//! rust              run by rustdoc
//! ```

mod page;
mod session;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use libtest_mimic::{Arguments, Failed, Trial};
use page::Page;
use session::Session;

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn pages() -> Vec<PathBuf> {
    let manual = fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let mut pages: Vec<_> = manual.filter(|path| path.extension().is_some_and(|end| end == "md")).collect();
    pages.extend(["README.md", "examples/README.md"].map(|name| root().join(name)));
    pages.sort();
    pages
}

fn run_blocks(path: &Path) -> Result<(), Failed> {
    let page = Page::read(path)?;
    let mut session = Session::new(page.needs_display())?;
    for (position, block) in page.blocks.iter().enumerate() {
        let outcome = session.take(block, &page.blocks[position + 1..]);
        outcome.map_err(|error| format!("{}:{}: {error}", path.display(), block.line))?;
    }
    Ok(())
}

fn follow_links(path: &Path) -> Result<(), Failed> {
    let leads_somewhere = |link: &String| {
        let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
        let target = if file.is_empty() { path.to_owned() } else { path.with_file_name(file) };
        let has_anchor =
            || Page::read(&target).is_ok_and(|page| page.anchors.iter().any(|own| own == anchor));
        link.contains("://") || target.exists() && (anchor.is_empty() || has_anchor())
    };
    let broken: Vec<_> = Page::read(path)?.links.into_iter().filter(|link| !leads_somewhere(link)).collect();
    if broken.is_empty() { Ok(()) } else { Err(format!("these links lead nowhere: {broken:?}").into()) }
}

fn main() -> ExitCode {
    let trials = pages().into_iter().flat_map(|path| {
        let (name, copy) = (path.strip_prefix(root()).unwrap().display().to_string(), path.clone());
        [
            Trial::test(format!("{name} blocks"), move || run_blocks(&path)),
            Trial::test(format!("{name} links"), move || follow_links(&copy)),
        ]
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code()
}
