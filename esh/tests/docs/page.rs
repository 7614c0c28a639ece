//! The code blocks, links and headings of a page.

use std::path::Path;
use std::{fs, io};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

#[derive(Default)]
pub struct Page {
    pub blocks: Vec<Block>,
    pub links: Vec<String>,
    pub anchors: Vec<String>,
}

pub struct Block {
    pub line: usize,
    /// The language, and the words after it.
    pub info: String,
    pub text: String,
}

impl Page {
    pub fn read(path: &Path) -> io::Result<Self> {
        let source = fs::read_to_string(path)?;
        let (mut page, mut text, mut info) = (Self::default(), String::new(), String::new());
        for (event, range) in Parser::new_ext(&source, Options::ENABLE_TABLES).into_offset_iter() {
            match event {
                Event::Start(Tag::CodeBlock(kind)) => {
                    text.clear();
                    info =
                        if let CodeBlockKind::Fenced(info) = kind { info.to_string() } else { String::new() };
                }
                Event::Start(Tag::Heading { .. }) => text.clear(),
                Event::Text(more) | Event::Code(more) => text += &more,
                Event::End(TagEnd::CodeBlock) => {
                    let line = source[..range.start].matches('\n').count() + 1;
                    page.blocks.push(Block { line, info: info.clone(), text: text.clone() });
                }
                Event::End(TagEnd::Heading(_)) => page.anchors.push(anchor(&text)),
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.to_string());
                }
                _ => {}
            }
        }
        Ok(page)
    }

    pub fn needs_display(&self) -> bool {
        let signs = ["X11/", "(esh x11)", "(esh motif)", "xdotool"];
        self.blocks.iter().any(|block| signs.iter().any(|sign| block.text.contains(sign)))
    }
}

fn anchor(heading: &str) -> String {
    let kept = heading.chars().filter(|&letter| letter.is_alphanumeric() || " -_".contains(letter));
    kept.collect::<String>().to_lowercase().replace(' ', "-")
}
