//! Glue that was made beforehand works in a host that has neither the files nor an importer.

use esh::{Capability, Importer, Interpreter};

#[test]
fn embedded_glue_needs_nothing_but_the_grant() {
    let folder = tempfile::Builder::new().prefix("my library").tempdir().unwrap();
    let (header, source) = (folder.path().join("area.h"), folder.path().join("area.c"));
    std::fs::write(&header, "#pragma once\nstruct box { int width, height; };\nint area(struct box);\n")
        .unwrap();
    std::fs::write(
        &source,
        "\u{feff}#include \"area.h\"\r\nint area(struct box b) { return b.width * b.height * SCALE; }",
    )
    .unwrap();
    let import = esh_build::Glue::new("area")
        .header(header.to_str().unwrap())
        .source(source)
        .flag("-DSCALE=2")
        .import();
    let glue = import.unwrap().bytes().to_vec().leak();
    drop(folder);

    let builder = || {
        Interpreter::builder()
            .importer(Importer::new("/nonexistent".into(), Vec::new()))
            .library_glue("(area)", glue)
    };
    let text = r#"(import (area)) (area (c-new "struct box" 3 7))"#;
    assert_eq!(builder().allow(Capability::C).build().eval::<i32>(text).unwrap(), 42);
    assert!(builder().build().eval::<i32>(text).unwrap_err().message().contains("not allowed"));
}
