fn main() {
    esh_build::Glue::new("zlib").header("zlib.h").build();
}
