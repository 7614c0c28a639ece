//! Lets compiled objects that are loaded into the programs find the runtime there, and not start another.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    for function in ["load", "bind", "register_glue"] {
        println!(
            "cargo::rustc-link-arg-bins=-Wl,-u,esh_object_{function},--export-dynamic-symbol=esh_object_{function}"
        );
    }
}
