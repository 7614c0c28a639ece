//! An embeddable Scheme that glues native libraries together.
