//! A host that carries the glue of zlib, which its build script has made.

fn main() -> esh::Result<()> {
    let builder = esh::Interpreter::builder().allow(esh::Capability::C);
    let mut scheme = builder.library_glue("(zlib)", esh::include_glue!("zlib")).build();
    println!("{}", scheme.eval::<u32>(r#"(import (zlib)) (crc32 0 "hello" 5)"#)?);
    Ok(())
}
